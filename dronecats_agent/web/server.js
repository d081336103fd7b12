// Calls to the command that serves the page.

/** The command has stopped, or cannot be reached. */
export class NoAnswer extends Error {}

/** The command has refused a request. `answer` holds all that it said. */
export class Refusal extends Error {
  /** @param {{ error: string, [more: string]: any }} answer */
  constructor(answer) {
    super(answer.error);
    this.answer = answer;
  }
}

/**
 * Get JSON from the command. With a `request`, post that first.
 * @param {string} path
 * @param {object} [request]
 * @returns {Promise<any>}
 */
export async function call(path, request) {
  let response, answer;
  try {
    response = await fetch(path, request && { method: "POST", body: JSON.stringify(request) });
    answer = await response.json();
  } catch (cause) {
    throw new NoAnswer("The command does not answer.", { cause });
  }
  if (!response.ok) throw new Refusal(answer);
  return answer;
}

/** @param {number} milliseconds */
export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
