// Draws the timeline. The work is bounded by the pixels, as far as it can be: what would fall on one already drawn is skipped.
import { failed, objectOf, outcomeOf, pauseBefore, toneOf, verbOf } from './model.js';
import { duration, instant } from './text.js';

export const gutter = 132;
export const ruler = 30;
export const laneHeight = 52;
const chipHeight = 38;
/** Pixels for an event from which it is a labelled chip. */
const chipFrom = 44;

/**
 * @typedef {import('./timeline.js').Timeline} View
 * @typedef {object} Brush
 * @property {CanvasRenderingContext2D} g
 * @property {import('./axis.js').Axis} axis
 * @property {number} height
 * @property {number} chip the width of one, or 0 if events are ticks
 * @property {(name: string) => string} style gives a variable of style.css
 * @property {(lane: Lane) => number} y gives the middle of a lane, or NaN if it is not shown
 */

/** @param {View} view */
export function paint(view) {
  const { canvas, box, axis, rows } = view;
  const [width, height, top] = [box.clientWidth, box.clientHeight, box.scrollTop];
  const g = canvas.getContext('2d');
  if (!g || width === 0) return;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  canvas.style.height = `${height}px`;
  g.scale(devicePixelRatio, devicePixelRatio);
  g.translate(gutter, 0);
  g.textBaseline = 'middle';

  const computed = getComputedStyle(canvas);
  /** @type {Record<string, string>} */
  const styles = {};
  /** @type {Brush} */
  const brush = {
    g, axis, height,
    chip: !axis.toScale && axis.scale >= chipFrom ? axis.scale - 10 : 0,
    style: (name) => styles[name] ??= computed.getPropertyValue(`--${name}`),
    y: (lane) => ruler + ((rows.get(lane) ?? NaN) + 0.5) * laneHeight - top,
  };
  const lanes = [...rows.keys()].slice(Math.floor(top / laneHeight), Math.ceil((top + height) / laneHeight));
  g.fillStyle = brush.style('line');
  for (const lane of lanes) g.fillRect(0, Math.round(brush.y(lane)), axis.width, 1);
  paintBreaks(brush);
  paintWaits(brush);
  paintCauses(brush, view.model);
  paintEvents(brush, view.key);
  paintMarks(brush, view.marked, view.selected);
  paintGutter(brush, lanes);
  paintRuler(brush);
}

/**
 * @param {Brush} brush
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {number} room
 */
function label({ g }, text, x, y, room) {
  let shown = text.slice(0, Math.max(0, room / 4));
  while (shown && g.measureText(shown === text ? text : `${shown}…`).width > room) shown = shown.slice(0, -1);
  if (shown) g.fillText(shown === text ? text : `${shown}…`, x, y);
}

/**
 * Rules a line across the lanes at each long pause, and at what befalls every client, such as a move of the clock.
 * @param {Brush} brush
 */
function paintBreaks({ g, axis, style, chip, height }) {
  let reached = -Infinity;
  for (let i = axis.before(0), end = axis.before(axis.width); i < end; i++) {
    const x = axis.x(axis.places[i]);
    if (chip && pauseBefore(axis.steps, i)) {
      g.fillStyle = style('muted');
      for (let y = ruler; y < height; y += 6) g.fillRect(Math.round(x - axis.scale / 2), y, 1, 3);
    }
    if (!axis.steps[i].client && axis.steps[i].text && x > reached + 4) {
      reached = x;
      g.fillStyle = style('note');
      g.fillRect(Math.round(x), ruler, 1, height);
    }
  }
}

/** @param {Brush} brush */
function paintWaits(brush) {
  const { g, axis, style, chip } = brush;
  /** @type {Map<Lane, number>} */
  const reached = new Map();
  g.font = `11px ${style('sans')}`;
  for (let i = 0, end = axis.before(axis.width); i < end; i++) {
    const step = axis.steps[i];
    if (step.until === undefined) continue;
    const from = Math.max(0, axis.x(axis.places[i]));
    const to = Math.min(axis.width, step.until ? axis.x(axis.placeOf(step.until)) : Infinity);
    if (to < (reached.get(step.lane) ?? 0) + 1) continue;
    reached.set(step.lane, to);
    const [y, tone] = [brush.y(step.lane), toneOf(step)];
    g.fillStyle = style(`${tone}-soft`);
    g.strokeStyle = style(tone);
    g.setLineDash(step.until?.kind === 'woken' ? [] : [4, 3]);
    g.fillRect(from, y - 9, to - from, 18);
    g.strokeRect(from, y - 8.5, to - from, 17);
    g.fillStyle = style(tone);
    const text = step.blocked ? outcomeOf(step) : 'held by the fault';
    if (g.measureText(text).width < to - from - chip - 12) g.fillText(text, from + chip / 2 + 8, y);
  }
  g.setLineDash([]);
}

/**
 * Draws an arrow from each push to the pop that it served, and from each message's sender.
 * @param {Brush} brush
 * @param {Model} model
 */
function paintCauses(brush, model) {
  const { g, axis, chip } = brush;
  let reached = -Infinity;
  g.strokeStyle = g.fillStyle = brush.style('wait');
  g.lineWidth = 1.5;
  for (let i = axis.before(0), end = axis.before(axis.width * 2); i < end; i++) {
    const step = axis.steps[i];
    const x = axis.x(axis.places[i]);
    if (step.kind === 'command' || step.cause === undefined || (x < reached + 4 && !axis.toScale) || x < reached + 0.5) continue;
    const cause = model.steps[step.cause];
    const [fromX, fromY, y] = [axis.x(axis.placeOf(cause)), brush.y(cause.lane), brush.y(step.lane)];
    if (Number.isNaN(fromY) || fromY === y) continue;
    reached = x;
    const down = Math.sign(y - fromY);
    const tip = y - down * (chip ? chipHeight / 2 + 1 : 10);
    g.beginPath();
    g.moveTo(fromX, fromY);
    g.quadraticCurveTo(x, fromY, x, tip - down * 6);
    g.stroke();
    g.fill(new Path2D(`M${x} ${tip}l-4.5 ${-down * 8}h9z`));
  }
  g.lineWidth = 1;
}

/**
 * @param {Brush} brush
 * @param {string} key
 */
function paintEvents(brush, key) {
  const { g, axis, style, chip } = brush;
  /** @type {Map<Lane, number>} */
  const reached = new Map();
  /** @type {Map<string, Step>} */
  const alarms = new Map();
  /** @type {(step: Step, x: number, half: number) => void} */
  const tick = (step, x, half) => {
    g.fillStyle = style(toneOf(step));
    const width = Math.max(half > 9 ? 3 : 2, axis.toScale ? 0 : axis.scale * 0.6);
    g.fillRect(x - width / 2, brush.y(step.lane) - half, width, half * 2);
  };
  for (let i = axis.before(-chip), end = axis.before(axis.width + chip); i < end; i++) {
    const step = axis.steps[i];
    const x = axis.x(axis.places[i]);
    if (chip) {
      if (!axis.folded[i]) paintChip(brush, step, x, key);
    } else if (step.kind === 'fault' || failed(step)) {
      alarms.set(`${step.lane.id} ${Math.round(x)}`, step);
    } else if (x >= (reached.get(step.lane) ?? -Infinity) + 2) {
      reached.set(step.lane, x);
      tick(step, x, 9);
    }
  }
  for (const step of alarms.values()) tick(step, axis.x(axis.placeOf(step)), 17);
}

/**
 * @param {Brush} brush
 * @param {Step} step
 * @param {number} x
 * @param {string} key
 */
function paintChip(brush, step, x, key) {
  const { g, style, chip } = brush;
  const [tone, y, left] = [toneOf(step), brush.y(step.lane), x - chip / 2];
  const solid = tone === 'error' || step.kind === 'fault';
  g.fillStyle = style(solid ? tone : `${tone}-soft`);
  g.strokeStyle = style(tone);
  g.beginPath();
  g.roundRect(left + 0.5, y - chipHeight / 2 + 0.5, chip, chipHeight, 5);
  g.fill();
  g.stroke();
  g.fillStyle = style(solid ? 'page' : tone);
  g.font = `600 11px ${style('sans')}`;
  label(brush, verbOf(step), left + 7, y - 7, chip - 12);
  g.fillStyle = style(solid ? 'page' : 'text');
  g.font = `11px ${style('mono')}`;
  // What matters of a read is its reply, and of a write its arguments.
  const replies = failed(step) || solid || step.kind === 'woken' || (tone === 'read' && !/^(eval|fcall)/.test(step.command ?? ''));
  label(brush, replies ? `→ ${outcomeOf(step)}` : objectOf(step, key), left + 7, y + 9, chip - 12);
}

/**
 * Numbers the events of a finding, and rings the selected one.
 * @param {Brush} brush
 * @param {Step[]} marked
 * @param {Step | undefined} selected
 */
function paintMarks(brush, marked, selected) {
  const { g, axis, style, chip } = brush;
  const half = chip / 2 || 4;
  if (selected) {
    g.strokeStyle = style('text');
    g.lineWidth = 2;
    g.beginPath();
    g.roundRect(axis.x(axis.placeOf(selected)) - half - 2, brush.y(selected.lane) - chipHeight / 2 - 2, half * 2 + 5, chipHeight + 5, 7);
    g.stroke();
  }
  g.font = `600 10px ${style('sans')}`;
  g.textAlign = 'center';
  marked.forEach((step, i) => {
    const [x, y] = [axis.x(axis.placeOf(step)) + half - 4, brush.y(step.lane) - chipHeight / 2];
    g.fillStyle = style('text');
    g.beginPath();
    g.arc(x, y, 8, 0, 2 * Math.PI);
    g.fill();
    g.fillStyle = style('page');
    g.fillText(String(i + 1), x, y + 0.5);
  });
  g.textAlign = 'start';
}

/**
 * @param {Brush} brush
 * @param {Lane[]} lanes
 */
function paintGutter(brush, lanes) {
  const { g, style, height } = brush;
  g.fillStyle = style('page');
  g.fillRect(-gutter, 0, gutter, height);
  for (const lane of lanes) {
    g.fillStyle = style('text');
    g.font = `600 12px ${style('sans')}`;
    label(brush, lane.label, 14 - gutter, brush.y(lane) - (lane.detail ? 7 : 0), gutter - 20);
    g.fillStyle = style('muted');
    g.font = `10px ${style('sans')}`;
    label(brush, lane.detail, 14 - gutter, brush.y(lane) + 9, gutter - 18);
  }
}

/**
 * Draws the times, over a thin bar that tells which part of the whole is in sight.
 * @param {Brush} brush
 */
function paintRuler({ g, axis, style }) {
  g.fillStyle = style('page');
  g.fillRect(-gutter, 0, axis.width + gutter, ruler);
  const share = axis.width / axis.scale / (axis.most - axis.least);
  if (share < 0.999) {
    g.fillStyle = style('line');
    g.fillRect(0, 3, axis.width, 3);
    g.fillStyle = style('muted');
    g.fillRect(Math.min((axis.start - axis.least) / (axis.most - axis.least) * axis.width, axis.width - 8), 3, Math.max(8, share * axis.width), 3);
  }
  g.fillStyle = style('muted');
  g.font = `10px ${style('sans')}`;
  g.fillText(axis.toScale ? `${duration(axis.width / axis.scale)} across` : 'In order, not to scale', 14 - gutter, 19);
  g.textAlign = 'center';
  for (let i = axis.before(34); i < axis.steps.length && axis.x(axis.places[i]) < axis.width - 30;) {
    const x = axis.x(axis.places[i]);
    g.fillText(instant(axis.steps[i].at), x, 19);
    i = axis.before(x + 90);
  }
}
