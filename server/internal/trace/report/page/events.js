// The view of the events: one filter and one selection, which the timeline, the list and the details all follow.
import { eventDetails, eventRow } from './details.js';
import { byId, typed } from './dom.js';
import { applyFilter } from './filter.js';
import { VirtualList } from './list.js';
import { isChatter, pauseBefore, verbOf } from './model.js';
import { count, keyName } from './text.js';
import { Timeline } from './timeline.js';

export class EventsView {
  /**
   * @param {Model} model
   * @param {() => void} raise makes this the view in sight
   */
  constructor(model, raise) {
    this.model = model;
    this.raise = raise;
    /** @type {Step | undefined} */
    this.selected = undefined;
    /** @type {Step[]} */
    this.marked = [];
    /** @type {VirtualList<Step>} */
    this.list = new VirtualList(byId('list'), this.row.bind(this), (step) => this.select(step));
    this.timeline = new Timeline(model, (step) => this.select(step));
    this.key = typed('filter-key', HTMLInputElement);
    this.client = typed('filter-client', HTMLSelectElement);
    this.command = typed('filter-command', HTMLSelectElement);
    this.text = typed('filter-text', HTMLInputElement);
    this.chatter = typed('chatter', HTMLInputElement);
    this.toScale = typed('to-scale', HTMLInputElement);
    this.fillChoices();
    for (const input of [this.key, this.client, this.command, this.text, this.chatter, this.toScale]) input.addEventListener('input', () => this.refilter());
    byId('filter-clear').addEventListener('click', () => this.showAll());
    for (const [id, factor] of Object.entries({ 'zoom-in': 2, 'zoom-out': 0.5, 'zoom-fit': 0 })) byId(id).addEventListener('click', () => this.timeline.zoom(factor));
  }

  /**
   * @param {Step} step
   * @param {number} i its place among those that are shown
   * @returns {HTMLElement}
   */
  row(step, i) {
    return eventRow(step, this.marked.indexOf(step) + 1, pauseBefore(this.list.items, i));
  }

  fillChoices() {
    const { steps, lanes } = this.model;
    const keys = [...new Set(steps.flatMap((step) => step.keys))].slice(-1000).map(keyName).sort();
    byId('key-names').append(...keys.map((key) => new Option(key)));
    this.client.add(new Option('Every client', ''));
    for (const { label, detail, id } of lanes) this.client.add(new Option(detail ? `${label} (${detail})` : label, `${id}`));
    this.command.add(new Option('Every command', ''));
    for (const verb of [...new Set(steps.map(verbOf))].sort()) this.command.add(new Option(verb));
    const chatter = steps.filter(isChatter).length;
    byId('chatter-text').textContent = `Connection set-up (${chatter.toLocaleString('en')})`;
    byId('chatter-label').hidden = chatter === 0;
    this.chatter.checked = chatter === steps.length;
  }

  /** Applies the filter, and keeps the selection on the nearest event that passes. */
  refilter() {
    const { model, selected } = this;
    const steps = applyFilter(model, {
      key: this.key.value, lane: this.client.value === '' ? undefined : model.lanes[Number(this.client.value)],
      command: this.command.value, text: this.text.value, chatter: this.chatter.checked,
    });
    const off = model.trace.recording ? 'Nothing has happened.' : 'The log was off. TEST LOG ON, the directive test-log or the Go option Record turns it on.';
    this.list.fill(steps, model.steps.length > 0 ? 'No event passes the filter.' : off);
    const foldScripts = [this.key, this.command, this.text].every((input) => input.value === '');
    this.timeline.fill(steps, { toScale: this.toScale.checked, foldScripts }, this.marked, this.key.value);
    byId('shown').textContent = `${steps.length.toLocaleString('en')} of ${count(model.steps.length, 'event')}`;
    byId('filter-clear').classList.toggle('due', [this.key, this.client, this.command, this.text].some((input) => input.value !== ''));
    this.select(steps.find((step) => selected && step.index >= selected.index) ?? steps.at(-1));
  }

  /** @param {Step | undefined} step */
  select(step) {
    this.selected = step;
    this.list.select(step);
    this.timeline.select(step);
    const actions = { goTo: this.goTo.bind(this), showKey: this.showKey.bind(this) };
    const details = byId('details');
    if (details.contains(document.activeElement)) this.list.box.focus();
    details.replaceChildren(...(step ? eventDetails(this.model, step, actions) : []));
    details.scrollTop = 0;
  }

  /**
   * Selects an event, dropping the filter if that hides it.
   * @param {Step} step
   */
  goTo(step) {
    this.selected = step;
    if (this.list.items.includes(step)) {
      this.select(step);
      return;
    }
    this.chatter.checked ||= isChatter(step);
    this.showAll();
  }

  /**
   * Drops every filter but one by key, if that is given.
   * @param {Bytes} [key]
   */
  showKey(key) {
    this.raise();
    this.client.value = this.command.value = this.text.value = '';
    this.key.value = key === undefined ? '' : keyName(key);
    this.refilter();
  }

  showAll() {
    this.showKey();
  }

  /** @param {Finding} finding */
  open({ steps, focus, key }) {
    this.marked = steps.slice(-9);
    this.selected = focus ?? steps.at(-1) ?? this.selected;
    this.showKey(key);
  }

  /**
   * Obeys a key, and says whether it was one of this view's.
   * @param {string} key
   */
  press(key) {
    const { selected, model, timeline } = this;
    const cause = selected?.cause === undefined ? selected?.fault ?? selected?.since : model.steps[selected.cause];
    if (key === 'Enter' && selected?.keys.length) this.showKey(selected.keys[0]);
    else if (key === 'c' && cause) this.goTo(cause);
    else if (key === '+' || key === '=') timeline.zoom(2);
    else if (key === '-') timeline.zoom(0.5);
    else if (key === '0') timeline.zoom(0);
    else return this.list.press(key);
    return true;
  }
}
