// Adding and removing points on the plot of the boundary, by pointer or by keyboard.
import { isInRange, MOST_POINTS, pointsOf, pointsToText, RANGES, rounded } from './datasets.js';
import { byId, onPress, svgElement } from './dom.js';
import { state, update } from './state.js';

const REACH = 0.06; // a click this near to a point removes it
const ARROWS = {
  ArrowLeft: [-0.1, 0],
  ArrowRight: [0.1, 0],
  ArrowUp: [0, 0.1],
  ArrowDown: [0, -0.1],
};

const cursorMark = svgElement('path', { class: 'cursor', d: 'M-14 0H14M0 -14V14' });
let cursor = [0.5, 0.5];
let area = null; // the SVG in which the plot's marks lie

const share = (value, [low, high]) => (value - low) / (high - low);
const valueAt = (part, [low, high]) => rounded(low + part * (high - low));

function place(mark, [x, y]) {
  const across = area.width.baseVal.value * share(x, RANGES.x);
  const down = area.height.baseVal.value * (1 - share(y, RANGES.y));
  mark.setAttribute('transform', `translate(${across} ${down})`);
  area.append(mark);
}

export function editPointsOn(plotArea, nextPoint) {
  area = plotArea;
  place(cursorMark, cursor);
  if (nextPoint)
    place(svgElement('path', { class: 'next', d: 'M-21 0L0 -21L21 0L0 21Z' }), nextPoint);
}

function setPoints(points) {
  update({ data: 'own', points: pointsToText(points), samples: 0 });
}

function togglePoint([x, y]) {
  const points = pointsOf(state);
  const distances = points.map((point) => Math.hypot(point[0] - x, point[1] - y));
  const nearest = distances.indexOf(Math.min(...distances));
  const label = Number(document.querySelector('[name=new-class]:checked').value);
  const isFull = points.length >= MOST_POINTS;
  if (distances[nearest] < REACH) setPoints(points.filter((_, i) => i !== nearest));
  else if (isFull) byId('train-error').textContent = `The most is ${MOST_POINTS} points.`;
  else setPoints([...points, [x, y, label]]);
}

function editByPointer(event) {
  if (!area) return;
  const toArea = area.parentNode.getScreenCTM().inverse();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toArea);
  const point = [
    valueAt(x / area.width.baseVal.value, RANGES.x),
    valueAt(1 - y / area.height.baseVal.value, RANGES.y),
  ];
  if (isInRange(point)) togglePoint(point);
}

function editByKey(event) {
  const arrow = ARROWS[event.key];
  if (!area || !(arrow || event.key === 'Enter' || event.key === ' ')) return;
  event.preventDefault();
  const moved = cursor.map((value, axis) => rounded(value + (arrow?.[axis] ?? 0)));
  if (isInRange(moved)) cursor = moved;
  place(cursorMark, cursor);
  byId('cursor-place').textContent = cursor.join(', ');
  if (!arrow) togglePoint(cursor);
}

export function startPointEditor() {
  byId('boundary-picture').addEventListener('click', editByPointer);
  byId('boundary-picture').addEventListener('keydown', editByKey);
  onPress('clear-points', () => setPoints([]));
}
