import { failed } from './model.js';

/**
 * Where the shown events lie along the timeline, and which part of it is in sight. By default each event has a place
 * of its own, one unit wide, because a test's commands come in bursts that real time would draw on top of each other.
 */
export class Axis {
  /**
   * @param {Step[]} steps
   * @param {{toScale: boolean, foldScripts: boolean}} layout
   */
  constructor(steps, { toScale, foldScripts }) {
    this.steps = steps;
    this.toScale = toScale;
    let script = -1;
    /** Which events share the place of the script that sent them. */
    this.folded = steps.map((step) => {
      const folded = foldScripts && !!step.inScript && step.cause === script && !failed(step);
      if (!folded) script = step.index;
      return folded;
    });
    let units = 0;
    this.places = steps.map((step, i) => (toScale ? step.at : (units += this.folded[i] ? 0 : 1) - 0.5));
    const margin = Math.max((steps.at(-1)?.at ?? 0) - (steps[0]?.at ?? 0), 100) / 30;
    this.least = toScale ? (steps[0]?.at ?? 0) - margin : 0;
    this.most = toScale ? (steps.at(-1)?.at ?? 0) + margin : units;
    this.start = this.least;
    /** Pixels a unit. */
    this.scale = 1;
    this.width = 1;
  }

  /** @param {number} place */
  x(place) {
    return (place - this.start) * this.scale;
  }

  /**
   * Gives the place of any event; one that is filtered out lies between its neighbours.
   * @param {Step} step
   */
  placeOf(step) {
    const i = firstThat(this.steps.length, (n) => this.steps[n].index >= step.index);
    if (this.toScale) return step.at;
    return this.steps[i] === step ? this.places[i] : (this.places[i - 1] ?? -0.5) + 0.5;
  }

  /**
   * Counts the events that lie left of a pixel.
   * @param {number} x
   */
  before(x) {
    return firstThat(this.places.length, (n) => this.x(this.places[n]) >= x);
  }

  /**
   * Sets the scale within its bounds, keeping what is at a pixel there.
   * @param {number} scale
   * @param {number} x
   */
  zoom(scale, x) {
    const place = this.start + x / this.scale;
    const widest = this.toScale ? 50 : 220;
    this.scale = Math.min(Math.max(scale, this.width / (this.most - this.least)), widest);
    this.moveTo(place - x / this.scale);
  }

  /** @param {number} start */
  moveTo(start) {
    this.start = Math.max(this.least, Math.min(start, this.most - this.width / this.scale));
  }
}

/**
 * Finds the first number below length for which a test holds, given that it holds from there on.
 * @param {number} length
 * @param {(n: number) => boolean} holds
 */
function firstThat(length, holds) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
