// One event as a row of the list, and in full beside it.
import { button, el } from './dom.js';
import { objectOf, outcomeOf, toneOf, verbOf } from './model.js';
import { count, duration, instant, shorten, word } from './text.js';
import { block, factsOf, replyView, storedView } from './values.js';

/**
 * @param {Step} step
 * @param {number} mark its number in the open finding, or 0
 * @param {number} pause before it, or 0
 */
export function eventRow(step, mark, pause) {
  const inside = step.inScript ? 'script' : step.inExec || step.kind === 'discarded' ? 'multi' : '';
  return el('div', `row ${toneOf(step)}${mark ? ' marked' : ''}${pause ? ' after-pause' : ''}`,
    el('span', 'time', ...(mark ? [el('b', 'mark', `${mark}`)] : []), instant(step.at)),
    el('span', '', step.lane.label, el('small', '', `${step.port ? ` :${step.port}` : ''}${step.db ? ` db ${step.db}` : ''}`)),
    el('span', 'code', ...(inside ? [el('small', 'inside', inside)] : []), el('b', '', verbOf(step)), ` ${shorten(objectOf(step), 400)}`),
    el('span', 'code outcome', shorten(outcomeOf(step), 400)));
}

/**
 * @param {Model} model
 * @param {Step} step
 * @param {{goTo: (step: Step) => void, showKey: (key: Bytes) => void}} actions
 * @returns {HTMLElement[]}
 */
export function eventDetails(model, step, { goTo, showKey }) {
  const { lane, reply } = step;
  /** @type {HTMLElement[]} */
  const parts = [
    el('h2', '', 'Selected event'),
    el('p', `verb ${toneOf(step)}`, el('b', '', verbOf(step)), el('span', 'muted', ` · ${lane.label}`)),
    el('p', 'muted', [instant(step.at), lane.detail, step.db && `database ${step.db}`].filter(Boolean).join(' · ')),
    el('p', 'muted', `Server’s clock: ${new Date(step.clock).toISOString()}`),
  ];
  /** @type {(heading: string, ...content: HTMLElement[]) => void} */
  const section = (heading, ...content) => {
    if (content.length > 0) parts.push(el('h3', '', heading), ...content);
  };
  /** @type {(heading: string, others: (Step | null | undefined)[]) => void} */
  const links = (heading, others) => section(heading, ...others.flatMap((other) => (other
    ? [button('link', () => goTo(other), shorten(`${other.lane.label}: ${verbOf(other)} ${objectOf(other)}`, 90))] : [])));

  if (step.text) section(step.kind === 'fault' ? 'Fault' : 'What happened', block(step.text));
  const args = step.kind === 'command' ? step.args.slice(1) : step.args;
  if (args.length > 0) section('Arguments', el('div', 'words', ...args.map(block)));
  if (reply) section('Reply', replyView(reply));
  else if (step.blocked) section('Reply', el('p', '', `It blocked, and ${step.until?.kind === 'woken' ? '' : 'was '}${outcomeOf(step)}.`));
  links(step.inScript ? 'Sent by the script' : 'Caused by', [step.cause === undefined ? undefined : model.steps[step.cause]]);
  links('Struck by', [step.fault]);
  if (step.since) links(`Waited ${duration(step.at - step.since.at)}, since`, [step.since]);
  links('The wait ended with', [step.until]);
  links(`Reached ${count(step.effects?.length ?? 0, 'client')}`, step.effects?.slice(0, 20) ?? []);

  const keys = [...new Set(step.keys)];
  section('Every command that touched', ...keys.slice(0, 30).map((key) => button('link', () => showKey(key), shorten(word(key), 200))));
  if (keys.length === 1) {
    const held = model.held.find(({ key, db }) => key === keys[0] && db === (step.db ?? 0));
    const complete = model.trace.nodes.every((node) => !node.omitted && !node.busy);
    if (held) section('At the end', el('p', 'muted', factsOf(held)), storedView(held));
    else if (complete) section('At the end', el('p', 'muted', 'There is no such key.'));
  }
  return parts;
}
