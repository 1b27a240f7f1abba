import { isChatter, verbOf } from './model.js';
import { keyName, replyLine, show } from './text.js';

/**
 * @param {Model} model
 * @param {Filter} filter
 */
export function applyFilter(model, filter) {
  const touches = filter.key === '' ? () => true : keyTest(model, filter.key);
  const text = filter.text.toLowerCase();
  const chatter = filter.chatter || filter.command !== '';
  return model.steps.filter((step) => (chatter || !isChatter(step))
    && (!filter.lane || step.lane === filter.lane)
    && (filter.command === '' || verbOf(step) === filter.command)
    && touches(step)
    && (text === '' || searchText(step).includes(text)));
}

/**
 * A name that some event has is taken as it is, even with a * in it.
 * @param {Model} model
 * @param {string} name
 * @returns {(step: Step) => boolean}
 */
function keyTest(model, name) {
  const exact = model.steps.some((step) => step.keys.some((key) => keyName(key) === name));
  const parts = exact ? [name] : name.split('*');
  /** @param {Step} step */
  const names = (step) => step.keys.some((key) => fits(keyName(key), parts));
  return (step) => names(step) || sweeps(step) || (step.kind === 'disconnected' && !!step.since && names(step.since));
}

/**
 * @param {string} text
 * @param {string[]} parts what a pattern has between its stars
 */
function fits(text, parts) {
  if (parts.length === 1) return text === parts[0];
  const last = parts[parts.length - 1];
  let at = text.startsWith(parts[0]) ? parts[0].length : -1;
  for (let i = 1; i < parts.length - 1 && at >= 0; i++) {
    const found = text.indexOf(parts[i], at);
    at = found < 0 ? -1 : found + parts[i].length;
  }
  return at >= 0 && at <= text.length - last.length && text.endsWith(last);
}

/**
 * Says whether it may bear on any key without naming it.
 * @param {Step} step
 */
export function sweeps(step) {
  return ['clock', 'reset', 'outage', 'topology'].includes(step.kind) || ['flushall', 'flushdb', 'swapdb'].includes(step.command ?? '');
}

/** @type {string[]} */
const searchTexts = [];

/** @param {Step} step */
function searchText(step) {
  return searchTexts[step.index] ??= [step.kind, ...step.args.map(show), show(step.text ?? ''), step.reply ? replyLine(step.reply) : ''].join(' ').toLowerCase();
}
