// The prompt and the reply of one seat's latest call. Its folds stay as the user left them.

/** @import { Call } from "./data.js" */
import { html, setText } from "../../../web/dom.js";

class Fold {
  #text = html("pre");

  /** @param {string} name */
  constructor(name) {
    this.element = html("details", {}, html("summary", {}, name), this.#text);
  }

  /** @param {string | null} text */
  show(text) {
    this.element.hidden = !text;
    setText(this.#text, text ?? "");
  }
}

export class CallView {
  #heading = html("h3");
  #reply = html("pre", { class: "reply" });
  #reasoning = new Fold("Reasoning");
  #prompt = new Fold("Prompt");
  #system = new Fold("System prompt");

  /** @param {string} title */
  constructor(title) {
    this.title = title;
    const folds = [this.#reasoning, this.#prompt, this.#system].map((fold) => fold.element);
    this.element = html("div", { class: "call" }, this.#heading, this.#reply, ...folds);
  }

  /**
   * @param {Call | undefined} call
   * @param {string[]} systemPrompts
   */
  show(call, systemPrompts) {
    this.element.hidden = !call;
    if (!call) return;
    const facts = [
      this.title,
      `${call.latency_s.toFixed(2)} s`,
      call.reply_t > call.t && `asked at ${call.t} s, took effect at ${call.reply_t.toFixed(1)} s`,
      call.tokens && `${call.tokens.prompt} + ${call.tokens.completion} tokens`,
      call.unusable && `unusable: ${call.unusable}`,
    ];
    setText(this.#heading, facts.filter(Boolean).join(" · "));
    setText(this.#reply, call.reply);
    this.#reasoning.show(call.reasoning);
    this.#prompt.show(call.user);
    this.#system.show(call.system === null ? null : systemPrompts[call.system]);
  }
}
