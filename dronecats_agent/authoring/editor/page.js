// What every part of the page uses: its elements, its status line and its server.

export const $ = (id) => document.getElementById(id);

export function tell(text, mood = "") {
  Object.assign($("status"), { textContent: text, className: mood });
}

// A refusal is thrown as an Error, which also carries the other fields of the server's answer.
export async function call(name, request = {}) {
  const response = await fetch(name, { method: "POST", body: JSON.stringify(request) }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (!answer) throw new Error("The editor's command does not answer. Download keeps your work.");
  if (!response.ok) throw Object.assign(new Error(answer.error), answer);
  return answer;
}
