// Draws kqlite's tables and charts from what an output holds, so a saved notebook needs no kernel.

import type { JupyterFrontEndPlugin } from "@jupyterlab/application";
import type { IRenderMime, IRenderMimeRegistry } from "@jupyterlab/rendermime";
import { CHART_TYPE, readChart } from "./chart/data.ts";
import { chartView } from "./chart/view.ts";
import { element } from "./dom.ts";
import { importShared, type ShareScope } from "./shared.ts";
import style from "./style.css";
import { readTable, TABLE_TYPE } from "./table/data.ts";
import { COPIES, Explorer } from "./table/explorer.ts";

/** Before HTML and images, whose ranks start at 50. */
const RANK = 40;

export async function outputs(scope: ShareScope): Promise<JupyterFrontEndPlugin<void>> {
  const [{ Clipboard }, rendermime, { Widget }] = await Promise.all([
    importShared(scope, "@jupyterlab/apputils"),
    importShared(scope, "@jupyterlab/rendermime"),
    importShared(scope, "@lumino/widgets"),
  ]);
  const explorers = new WeakMap<Node, Explorer>();

  function draw(mimeType: string, model: IRenderMime.IMimeModel): HTMLElement {
    if (mimeType === CHART_TYPE) return chartView(readChart(model));
    const explorer = new Explorer(readTable(model.data[TABLE_TYPE]), Clipboard.copyToSystem);
    explorers.set(explorer.node, explorer);
    return explorer.node;
  }

  class Output extends Widget implements IRenderMime.IRenderer {
    constructor(readonly mimeType: string) {
      super();
      this.addClass("kqlite-output");
    }

    async renderModel(model: IRenderMime.IMimeModel): Promise<void> {
      try {
        this.node.replaceChildren(draw(this.mimeType, model));
      } catch (error) {
        // A notebook is a file that anyone may have edited.
        console.warn("kqlite cannot read this output", error);
        this.node.replaceChildren(element("pre", {}, String(model.data["text/plain"] ?? error)));
      }
    }
  }

  return {
    id: "kqlite:outputs",
    description: "Shows KQL results as tables to explore and charts to hover over.",
    autoStart: true,
    requires: [rendermime.IRenderMimeRegistry],
    activate(app, registry: IRenderMimeRegistry) {
      document.head.append(element("style", {}, style));
      // Safe in a notebook that is not trusted, since nothing in an output is read as markup.
      const createRenderer = ({ mimeType }: IRenderMime.IRendererOptions) => new Output(mimeType);
      registry.addFactory({ safe: true, mimeTypes: [TABLE_TYPE, CHART_TYPE], createRenderer }, RANK);

      for (const [rank, copy] of COPIES.entries()) {
        const command = `kqlite:copy-${copy.name}`;
        app.commands.addCommand(command, {
          label: copy.label,
          describedBy: { args: { type: "object", properties: {} } },
          execute() {
            const node = app.contextMenuHitTest((node) => explorers.has(node));
            if (node) explorers.get(node)?.copy(copy);
          },
        });
        app.contextMenu.addItem({ command, selector: ".kqlite-value", rank });
      }

      window.addEventListener("keydown", keepPlainKeys, { capture: true });

      // Paper has no pager.
      window.addEventListener("beforeprint", () => {
        for (const node of document.querySelectorAll(".kqlite-table")) {
          const restore = explorers.get(node)?.showAll();
          if (restore) window.addEventListener("afterprint", restore, { once: true });
        }
      });
    },
  };
}

/**
 * To the notebook, `x` cuts the cell and an arrow leaves it, so those stay with the output that has the focus.
 * Saving and running keep their shortcuts. Notebook 7 reads a key before its target does, so this runs first.
 */
function keepPlainKeys({ target, key, ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent): void {
  const isShortcut = ctrlKey || metaKey || altKey || (shiftKey && key === "Enter");
  if (target instanceof Element && target.closest(".kqlite-table, .kqlite-chart")) {
    target.toggleAttribute("data-lm-suppress-shortcuts", !isShortcut);
  }
}
