// Finding and making elements. Strings always become text, never markup.
export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function svgElement(tag, attributes) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// Unlike `disabled`, this leaves the keyboard's focus on the button.
export function enable(button, enabled) {
  button.ariaDisabled = String(!enabled);
}

export function onPress(id, action) {
  byId(id).addEventListener('click', () => byId(id).ariaDisabled === 'true' || action());
}

export const sentence = (text) => text.replace(/^[a-z](?=[a-z]+ )/, (first) => first.toUpperCase());
