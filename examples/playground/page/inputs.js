// The text that gives a formula's inputs, such as "w=0.5 x = [1, 2], W:3x2".

// A word before = or :, such as x, h_{t-1} or `a b`; or else one sign.
const TOKENS =
  /(?<=^|[\s,;])(?<!:\s*)(?<name>`[^`]*`|(?:[^\s,;=:＝：()[\]{}]|\{[^{}]*\})+)\s*[=:＝：]|[^\s,;]/gu;

// Where each input stands. A new one begins at a name outside brackets.
function spansOf(text) {
  const starts = [];
  let depth = 0;
  for (const { 0: token, index, groups } of text.matchAll(TOKENS)) {
    if (starts.length === 0 || (groups.name && depth === 0)) starts.push(index);
    if ('([{'.includes(token)) depth++;
    if (')]}'.includes(token) && depth > 0) depth--;
  }
  return starts.map((start, i) => ({
    start,
    text: text.slice(start, starts[i + 1]).replace(/[\s,;]+$/, ''),
  }));
}

export const splitInputs = (text) => spansOf(text).map((span) => span.text);

// The span that a message of the library quotes, which may be only its beginning.
export function quotedInput(text, message) {
  const quoted = /^in the input "(.+?)\uFFFD?", /s.exec(message)?.[1];
  return quoted && spansOf(text).find((span) => span.text.startsWith(quoted));
}

export function withValue(text, name, value) {
  const nameOf = (span) => span.text.split(/[=:]/)[0].trim().replaceAll('`', '');
  const span = spansOf(text).find((each) => nameOf(each) === name);
  const input = `${/^[\p{L}\p{N}_']+$/u.test(name) ? name : `\`${name}\``}=${value}`;
  if (!span) return `${text.trimEnd()} ${input}`.trimStart();
  return text.slice(0, span.start) + input + text.slice(span.start + span.text.length);
}
