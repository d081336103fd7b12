// This tab's copy of the file: saving it, and the user's choices if the file has changed meanwhile.

import { $, call, tell } from "./page.js";

export class WorkingCopy {
  // `replaced(renamed)` shows the episodes again, after others have taken the place of this tab's.
  constructor(file, stored, replaced) {
    Object.assign(this, { file, replaced, edits: 0 });
    this.take(stored);
    $("save").onclick = () => this.save(this.revision);
    $("download").onclick = $("download-mine").onclick = () => this.download();
    $("keep-both").onclick = () => this.resolve(() => this.keepBoth());
    $("overwrite").onclick = () => this.resolve(() => this.save(this.theirRevision));
    $("reload").onclick = () => this.resolve(() => this.reload());
    $("not-now").onclick = () => $("conflict").close();
    addEventListener("beforeunload", (event) => this.edits !== this.savedEdits && event.preventDefault());
  }

  // `base` is the file as this tab last read or wrote it, and `revision` names that state.
  take({ episodes, revision }) {
    Object.assign(this, { episodes, revision, base: structuredClone(episodes), savedEdits: this.edits });
  }

  edited() {
    this.edits += 1;
    tell("Not saved");
  }

  async save(overRevision) {
    const [episodes, edits] = [structuredClone(this.episodes), this.edits];
    $("save").disabled = true;
    tell("Saving…");
    try {
      const { revision } = await call("save", { episodes, revision: overRevision });
      Object.assign(this, { revision, base: episodes, savedEdits: edits });
      $("conflict").close();
      // The user may have gone on editing while the server was busy.
      if (edits === this.edits) tell("Saved", "good");
      else tell("Not saved");
    } catch (error) {
      if (error.conflict) this.offerWaysOn(error);
      throw error;
    } finally {
      $("save").disabled = false;
    }
  }

  offerWaysOn({ conflict }) {
    this.theirRevision = conflict;
    $("conflict-title").textContent = `${this.file} has changed since this tab read it`;
    $("conflict-error").textContent = "";
    if (!$("conflict").open) $("conflict").showModal();
  }

  // The dialog stays open until a choice has worked, so that the user can make another.
  async resolve(choice) {
    $("choices").disabled = true;
    try {
      await choice();
      $("conflict").close();
    } catch (error) {
      $("conflict-error").textContent = error.conflict ? "It has changed once more. Choose again." : error.message;
      tell("Not saved", "bad");
    } finally {
      $("choices").disabled = false;
    }
  }

  async keepBoth() {
    const merged = await call("merge", { episodes: this.episodes, base: this.base });
    this.take(merged);
    await this.replaced(merged.renamed);
    const notes = Object.entries(merged.renamed).map(([id, name]) => `Your ${id} is now ${name}.`);
    tell(["Saved, with the changes of both.", ...notes].join(" "), "good");
  }

  async reload() {
    this.take(await call("open"));
    await this.replaced({});
    tell("Reloaded");
  }

  // Made in the page, so that it works for unfinished episodes and after the command has stopped.
  download() {
    const text = JSON.stringify({ version: 1, episodes: this.episodes }, null, 2);
    const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    Object.assign(document.createElement("a"), { href, download: this.file.replace(/(\.json)?$/i, "-copy.json") }).click();
  }
}
