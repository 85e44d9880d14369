"""The tool-info module for BenchExec. A benchmark definition names it as `tool="quod.benchexec"`."""

import json

from benchexec import result
from benchexec.tools.template import BaseTool2

# The parts of properties that SV-COMP names in a verdict, as in `false(valid-deref)`.
NAMED_FAILURES = {
    "unreach-call",
    "termination",
    "no-overflow",
    "no-deadlock",
    "no-data-race",
    "valid-deref",
    "valid-free",
    "valid-memtrack",
    "valid-memcleanup",
}


def results_in(output):
    """The results that `quod check --json` has printed, or None."""
    for line in reversed(output):
        if line.startswith('{"results":'):
            try:
                return json.loads(line)["results"]
            except ValueError:
                return None
    return None


class Tool(BaseTool2):
    """quod, a model checker that checks every answer before it gives it."""

    def name(self):
        return "quod"

    def executable(self, tool_locator):
        return tool_locator.find_executable("quod")

    def version(self, executable):
        return self._version_from_tool(executable, line_prefix="quod ")

    def cmdline(self, executable, options, task, rlimits):
        command = [executable, "check", "--json"]
        if task.property_file:
            command += ["--property", task.property_file]
        if data_model := (task.options or {}).get("data_model"):
            command += ["--data-model", data_model]
        if rlimits.cpu_cores:
            command += ["--jobs", str(rlimits.cpu_cores)]
        if rlimits.memory:
            # quod gives up its largest worker before BenchExec would kill them all.
            command += ["--memory", f"{rlimits.memory * 9 // 10240}K"]
        # Of two flags, quod takes the later.
        return [*command, *options, "--", *task.input_files]

    def determine_result(self, run):
        results = results_in(run.output)
        if results is None:
            return result.RESULT_ERROR
        for one in results:
            if one["verdict"] == "violated":
                names = [own for own in (one.get("part"), one["property"]) if own in NAMED_FAILURES]
                return f"{result.RESULT_FALSE_PROP}({names[0]})" if names else result.RESULT_FALSE_PROP
        verdicts = {one["verdict"] for one in results}
        if verdicts == {"holds"}:
            return result.RESULT_TRUE_PROP
        if verdicts and "unknown" not in verdicts:
            return result.RESULT_DONE
        is_late = any(one.get("reason") == "timeout" for one in results)
        return result.RESULT_TIMEOUT if is_late else result.RESULT_UNKNOWN

    def get_value_from_output(self, output, identifier):
        """A column may name any field of a result, such as `engine` or `checked`."""
        values = [str(one[identifier]) for one in results_in(output) or [] if identifier in one]
        return ",".join(values) or None
