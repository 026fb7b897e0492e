// The packages that JupyterLab shares with its extensions. We bundle none, and import only their types.

interface Packages {
  "@codemirror/language": typeof import("@codemirror/language");
  "@codemirror/state": typeof import("@codemirror/state");
  "@jupyterlab/apputils": typeof import("@jupyterlab/apputils");
  "@jupyterlab/codemirror": typeof import("@jupyterlab/codemirror");
  "@jupyterlab/rendermime": typeof import("@jupyterlab/rendermime");
  "@lumino/widgets": typeof import("@lumino/widgets");
}

/** Module federation's share scope: each package by name and then by version. */
export type ShareScope = {
  [Name in keyof Packages]: Record<string, { loaded?: unknown; get(): Promise<() => Packages[Name]> }>;
};

export async function importShared<Name extends keyof Packages>(
  scope: ShareScope,
  name: Name,
): Promise<Packages[Name]> {
  const versions = Object.values<ShareScope[Name][string]>(scope[name] as never);
  const version = versions.find(({ loaded }) => loaded) ?? versions[0];
  if (!version) throw new Error(`JupyterLab does not share ${name}`);
  return (await version.get())() as Packages[Name];
}
