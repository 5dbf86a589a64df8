// The text that gives a formula's inputs, such as "w=0.5 x = [1, 2], W:3x2".

// Where each input stands. A new one begins at a name before = or :, outside brackets.
function spansOf(text) {
  const starts = [];
  let depth = 0;
  const tokens = /(?<=^|[\s,;])(?:`[^`]*`|[^\s,;=:()[\]{}]+)\s*[=:]|[([{]|[)\]}]|[^\s,;]/gu;
  for (const { 0: token, index } of text.matchAll(tokens)) {
    const beginsInput = depth === 0 && token.length > 1 && /[=:]$/.test(token);
    const endsShape = token.endsWith(':') && /:\s*$/.test(text.slice(starts.at(-1), index));
    if (starts.length === 0 || (beginsInput && !endsShape)) starts.push(index);
    if ('([{'.includes(token)) depth++;
    if (')]}'.includes(token) && depth > 0) depth--;
  }
  return starts.map((start, i) => ({
    start,
    text: text.slice(start, starts[i + 1]).replace(/[\s,;]+$/, ''),
  }));
}

export const splitInputs = (text) => spansOf(text).map((span) => span.text);

// The span that a message of the library quotes.
export function quotedInput(text, message) {
  return spansOf(text).find((span) => message.includes(`in the input "${span.text}"`));
}

export function withValue(text, name, value) {
  const nameOf = (span) => span.text.split(/[=:]/)[0].trim().replaceAll('`', '');
  const span = spansOf(text).find((each) => nameOf(each) === name);
  const input = `${/^[\p{L}\p{N}_']+$/u.test(name) ? name : `\`${name}\``}=${value}`;
  if (!span) return `${text.trimEnd()} ${input}`.trimStart();
  return text.slice(0, span.start) + input + text.slice(span.start + span.text.length);
}
