// One result's run, indexed so that any position can be shown at once.

class Run {
  constructor(result, files) {
    Object.assign(this, result, { files: result.files.map((file) => files[file]) });
    this.variables = result.variables.map((variable) => ({ ...variable, rows: [], values: [] }));
    this.turns = this.actors.map(() => []);
    /** The rows that start a step, and the number of the step that each row belongs to. */
    [this.steps, this.numbers] = [[], []];
    let number = ["signals", "clauses"].includes(this.layout.name) ? -1 : 0;
    this.rows.forEach((row, position) => {
      number += row.role === "step" ? 1 : (row.steps ?? 0);
      this.numbers.push(Math.max(number, 0));
      if (row.role === "step") this.steps.push(position);
      if (row.actor != null && row.places) this.turns[row.actor].push(position);
      for (const [variable, value] of row.changes ?? []) {
        this.variables[variable].rows.push(position);
        this.variables[variable].values.push(value);
      }
    });
    this.loop = this.rows.findIndex((row) => row.role === "loop");
    const fault = this.rows.findIndex((row) => row.role === "fault");
    /** The row that shows best what has gone wrong. */
    this.climax = fault >= 0 ? fault : (this.steps.at(-1) ?? 0);
    this.unit = this.layout.name === "cycles" ? "cycle" : "step";
    this.isProof = this.rows.every((row) => row.role === "heading") && !this.diagram;
  }

  /** The value of `variable` after the row at `position`; null outside its scope. */
  at(variable, position) {
    const count = countUpTo(variable.rows, position);
    return count ? variable.values[count - 1] : variable.initial;
  }

  /** Whether the row at `position` is among those that repeat for ever. */
  repeats(position) {
    return this.loop >= 0 && position >= this.loop && position <= this.steps.at(-1);
  }

  /** `name = value` for what a row changes. */
  changes(row, most = 30) {
    const shown = (row.changes ?? []).filter(([variable, value]) => value != null && this.variables[variable].kind !== "state");
    return shown.slice(0, most).map(([variable, value]) => `${this.variables[variable].name} = ${value}`).join(", ");
  }

  words(row) {
    if (row.role === "gap") return `… ${row.steps.toLocaleString("en")} ${this.unit}s are left out …`;
    const actor = this.actors[row.actor];
    if (row.role === "fault" && actor && !row.remark.startsWith(actor)) return `${actor}: ${row.remark}`;
    if (row.role !== "step" || !this.isSynchronous) return row.remark;
    return [row.remark, this.changes(row) || "no change"].filter(Boolean).join(": ");
  }

  /** Whether a row is a whole moment of a system, which may pass many lines. */
  get isSynchronous() {
    return ["signals", "cycles"].includes(this.layout.name);
  }

  /** The place where each actor has last been. */
  whereabouts(cursor) {
    const position = cursor < this.climax ? cursor : this.rows.length;
    return this.turns.map((turns) => this.rows[turns[countUpTo(turns, position) - 1]]?.places.at(-1));
  }
}
