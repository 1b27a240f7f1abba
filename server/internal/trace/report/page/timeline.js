// The lanes: what is in sight of them, and what the pointer does there. paint.js draws them.
import { Axis } from './axis.js';
import { byId, typed } from './dom.js';
import { objectOf, outcomeOf, verbOf } from './model.js';
import { gutter, laneHeight, paint, ruler } from './paint.js';
import { shorten } from './text.js';

/** Pixels for an event at which its label can be read. */
const readableScale = 112;

export class Timeline {
  /**
   * @param {Model} model
   * @param {(step: Step) => void} choose
   */
  constructor(model, choose) {
    this.model = model;
    this.box = byId('lanes');
    this.canvas = typed('timeline', HTMLCanvasElement);
    this.axis = new Axis([], { toScale: false, foldScripts: false });
    /** @type {Map<Lane, number>} */
    this.rows = new Map();
    /** @type {Step | undefined} */
    this.selected = undefined;
    /** @type {Step[]} */
    this.marked = [];
    this.key = '';
    this.due = false;
    this.box.addEventListener('scroll', () => this.draw());
    new ResizeObserver(() => this.zoom(1)).observe(this.box);
    this.followPointer(choose);
  }

  /**
   * @param {Step[]} steps
   * @param {{toScale: boolean, foldScripts: boolean}} layout
   * @param {Step[]} marked
   * @param {string} key the one that they are filtered by, which their labels need not repeat
   */
  fill(steps, layout, marked, key) {
    const lanes = [...new Set(steps.map((step) => step.lane))].sort((a, b) => a.id - b.id);
    this.rows = new Map(lanes.map((lane, row) => [lane, row]));
    this.marked = marked;
    this.key = key;
    byId('lanes-height').style.height = `${ruler + Math.max(lanes.length, 1) * laneHeight + 6}px`;
    this.axis = new Axis(steps, layout);
    this.axis.width = this.box.clientWidth - gutter;
    const nearlyFits = this.axis.most * readableScale * 0.8 <= this.axis.width;
    this.axis.zoom(layout.toScale || nearlyFits ? 0 : readableScale, 0);
    this.draw();
  }

  /**
   * Marks an event, and brings it into sight.
   * @param {Step | undefined} step
   */
  select(step) {
    const { axis, box } = this;
    this.selected = step;
    if (step) {
      const place = axis.placeOf(step);
      if (axis.x(place) < 50 || axis.x(place) > axis.width - 50) axis.moveTo(place - axis.width * 0.6 / axis.scale);
      const top = (this.rows.get(step.lane) ?? 0) * laneHeight;
      box.scrollTop = Math.min(Math.max(box.scrollTop, top + ruler + laneHeight - box.clientHeight), top);
    }
    this.draw();
  }

  /**
   * @param {number} factor 0 fits everything in
   * @param {number} [x] the pixel that stays; by default the selected event's
   */
  zoom(factor, x) {
    const { axis, selected } = this;
    if (this.box.clientWidth <= gutter) return;
    axis.width = this.box.clientWidth - gutter;
    axis.zoom(axis.scale * factor, x ?? Math.max(0, Math.min(selected ? axis.x(axis.placeOf(selected)) : 0, axis.width)));
    this.draw();
  }

  draw() {
    if (this.due) return;
    this.due = true;
    requestAnimationFrame(() => {
      this.due = false;
      paint(this);
    });
  }

  /**
   * Finds the event nearest to the pointer in its lane.
   * @param {MouseEvent} pointer
   */
  stepAt({ offsetX, offsetY }) {
    const { axis } = this;
    const x = offsetX - gutter;
    const row = Math.floor((offsetY - ruler + this.box.scrollTop) / laneHeight);
    let reach = axis.toScale ? 6 : Math.max(6, axis.scale / 2);
    let nearest;
    for (let i = axis.before(x - reach), end = axis.before(x + reach); i < end && x > 0 && offsetY > ruler; i++) {
      const distance = Math.abs(axis.x(axis.places[i]) - x);
      if (this.rows.get(axis.steps[i].lane) === row && distance < reach) [nearest, reach] = [axis.steps[i], distance];
    }
    return nearest;
  }

  /** @param {(step: Step) => void} choose */
  followPointer(choose) {
    const { canvas } = this;
    let dragged = 0;
    /** @param {number} pixels */
    const pan = (pixels) => {
      this.axis.moveTo(this.axis.start + pixels / this.axis.scale);
      this.draw();
    };
    canvas.addEventListener('pointerdown', (event) => {
      dragged = 0;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener('pointermove', (event) => {
      if (event.buttons === 1) {
        dragged += Math.abs(event.movementX);
        pan(-event.movementX);
        return;
      }
      const step = this.stepAt(event);
      canvas.style.cursor = step ? 'pointer' : '';
      canvas.title = step ? `${verbOf(step)} ${shorten(objectOf(step), 200)}\n${shorten(outcomeOf(step), 200)}` : '';
    });
    canvas.addEventListener('click', (event) => {
      const step = this.stepAt(event);
      if (step && dragged < 4) choose(step);
    });
    canvas.addEventListener('wheel', (event) => {
      const scrollsLanes = this.box.scrollHeight > this.box.clientHeight && !event.ctrlKey;
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX);
      else if (scrollsLanes) return;
      else this.zoom(Math.exp(-event.deltaY / 300), event.offsetX - gutter);
      event.preventDefault();
    }, { passive: false });
  }
}
