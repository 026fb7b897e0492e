// JupyterLab loads an extension as a module federation container: an object with `init` and `get`.

import { highlighting } from "./highlighting.ts";
import { outputs } from "./outputs.ts";
import type { ShareScope } from "./shared.ts";

declare global {
  var _JUPYTERLAB: Record<string, unknown> | undefined;
}

let shared: ShareScope;

globalThis._JUPYTERLAB ??= {};
globalThis._JUPYTERLAB.kqlite = {
  init(scope: ShareScope) {
    shared = scope;
  },
  async get() {
    const plugins = await Promise.all([highlighting(shared), outputs(shared)]);
    return () => ({ __esModule: true, default: plugins });
  },
};
