// Highlights KQL notebooks, `.kql` files and `%%kql` cells.

import type { JupyterFrontEndPlugin } from "@jupyterlab/application";
import type { IEditorExtensionRegistry, IEditorLanguageRegistry } from "@jupyterlab/codemirror";
import { importShared, type ShareScope } from "./shared.ts";
import { parser } from "./tokens.ts";

const MAGIC = /^%%kql(?:\s|$)/;

export async function highlighting(scope: ShareScope): Promise<JupyterFrontEndPlugin<void>> {
  const [lab, { LanguageSupport, StreamLanguage }, { Compartment, EditorState, Prec }] = await Promise.all([
    importShared(scope, "@jupyterlab/codemirror"),
    importShared(scope, "@codemirror/language"),
    importShared(scope, "@codemirror/state"),
  ]);
  const kql = new LanguageSupport(StreamLanguage.define(parser));

  // Overrides an editor's language for as long as its first line is the magic.
  function magicOverride(source: string) {
    const slot = new Compartment();
    const languageOf = (text: string) => (MAGIC.test(text) ? kql : []);
    return [
      Prec.highest(slot.of(languageOf(source))),
      EditorState.transactionExtender.of(({ startState, newDoc }) => {
        const [before, after] = [startState.doc.line(1).text, newDoc.line(1).text];
        if (MAGIC.test(before) === MAGIC.test(after)) return null;
        return { effects: slot.reconfigure(languageOf(after)) };
      }),
    ];
  }

  return {
    id: "kqlite:highlighting",
    description: "Highlights KQL.",
    autoStart: true,
    requires: [lab.IEditorLanguageRegistry, lab.IEditorExtensionRegistry],
    activate(_app, languages: IEditorLanguageRegistry, extensions: IEditorExtensionRegistry) {
      languages.addLanguage({
        name: "kql",
        displayName: "KQL",
        alias: ["kusto"],
        mime: "text/x-kql",
        extensions: ["kql", "csl"],
        support: kql,
      });
      extensions.addExtension({
        name: "kqlite:magic",
        factory: ({ model }) =>
          lab.EditorExtensionRegistry.createImmutableExtension(magicOverride(model.sharedModel.getSource())),
      });
    },
  };
}
