// Saving the tab's episodes, and the user's choices if the file has changed meanwhile.

/** @import { Stored } from "./data.js" */
/** @import { History } from "./history.js" */
import { byId } from "../../web/dom.js";
import { Refusal, call } from "../../web/server.js";
import { stateOf } from "./history.js";
import { messageOf, reporting, tell } from "./status.js";

/** @param {unknown} error */
function conflictIn(error) {
  return error instanceof Refusal ? error.answer.conflict : undefined;
}

export class Saver {
  #dialog = byId("conflict", HTMLDialogElement);
  /** @type {string | null} */
  #theirRevision = null;

  /**
   * @param {string} file
   * @param {History} history
   */
  constructor(file, history) {
    this.file = file;
    this.history = history;
    this.inFile = history.state.source.episodes; // as far as this tab knows
    const buttons = {
      save: () => this.#save(history.state.source.revision),
      download: () => this.#download(),
      "download-mine": () => this.#download(),
      "keep-both": () => this.#resolve(() => this.#keepBoth()),
      overwrite: () => this.#resolve(() => this.#save(this.#theirRevision)),
      reload: () => this.#resolve(() => this.#reload()),
      "not-now": () => this.#dialog.close(),
    };
    for (const [id, action] of Object.entries(buttons)) {
      byId(id).addEventListener("click", reporting(action));
    }
    addEventListener("beforeunload", (event) => {
      if (!this.isSaved && history.past.length) event.preventDefault();
    });
  }

  get isSaved() {
    const { episodes } = this.history;
    return episodes.length === this.inFile.length && episodes.every((e, n) => e === this.inFile[n]);
  }

  showStatus() {
    if (this.isSaved) tell("Saved", "good");
    else tell("Not saved");
  }

  /** @param {string | null} overRevision */
  async #save(overRevision) {
    const { episodes, state } = this.history;
    byId("save", HTMLButtonElement).disabled = true;
    tell("Saving…");
    try {
      const { revision } = await call("save", { episodes, revision: overRevision });
      Object.assign(state.source, { episodes, revision });
      this.inFile = episodes;
      this.showStatus(); // the user may have gone on editing while the server was busy
    } catch (error) {
      if (conflictIn(error)) this.#offerChoices(conflictIn(error));
      throw error;
    } finally {
      byId("save", HTMLButtonElement).disabled = false;
    }
  }

  /** @param {string} theirRevision */
  #offerChoices(theirRevision) {
    this.#theirRevision = theirRevision;
    byId("conflict-title").textContent = `${this.file} has changed since this tab read it`;
    byId("conflict-error").textContent = "";
    if (!this.#dialog.open) this.#dialog.showModal();
  }

  /**
   * The dialog stays open until a choice has worked, so that the user can make another.
   * @param {() => Promise<void>} choice
   */
  async #resolve(choice) {
    byId("choices", HTMLFieldSetElement).disabled = true;
    try {
      await choice();
      this.#dialog.close();
    } catch (error) {
      const again = "It has changed once more. Choose again.";
      byId("conflict-error").textContent = conflictIn(error) ? again : messageOf(error);
      tell("Not saved", "bad");
    } finally {
      byId("choices", HTMLFieldSetElement).disabled = false;
    }
  }

  async #keepBoth() {
    const { episodes, episode, state } = this.history;
    const merged = await call("merge", { episodes, base: state.source.episodes });
    const renamed = new Map(Object.entries(merged.renamed));
    this.#take(merged, renamed.get(episode.id) ?? episode.id);
    const notes = [...renamed].map(([id, name]) => `Your ${id} is now ${name}.`);
    tell(["Saved, with the changes of both.", ...notes].join(" "), "good");
  }

  async #reload() {
    const stored = await call("open", {});
    if (!stored.episodes.length) throw new Error("The file is gone. Overwrite makes it again.");
    this.#take(stored, this.history.episode.id);
    tell("Reloaded");
  }

  /**
   * @param {Stored} stored
   * @param {string} openId
   */
  #take(stored, openId) {
    this.inFile = stored.episodes;
    const index = stored.episodes.findIndex((episode) => episode.id === openId);
    this.history.commit(stateOf(stored, Math.max(index, 0)));
  }

  /** This is done in the page, so it works for unfinished episodes and without the command. */
  #download() {
    const text = JSON.stringify({ version: 1, episodes: this.history.episodes }, null, 2);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    link.download = this.file.replace(/(\.json)?$/i, "-copy.json");
    link.click();
  }
}
