"""Writes a random DAG program for a seed. `python tests/random_dags.py SEED` prints it."""

import random
import sys
from contextlib import contextmanager

PREAMBLE = """\
from datetime import datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.sensors.bash import BashSensor
from airflow.sdk import DAG, BaseOperator, Label, Param, TaskGroup, setup, task, task_group, teardown
from airflow.sdk import chain, chain_linear, cross_downstream

class Own(BaseOperator):
    template_fields = ("text",)

    def __init__(self, *, text=None, plain=None, **kwargs):
        super().__init__(**kwargs)
        self.text, self.plain = text, plain

class OwnBash(BashOperator):
    def __init__(self, *, word="hi", retries=7, **kwargs):
        super().__init__(bash_command=f"echo {word}", retries=retries, **kwargs)

class Plain(Own):
    pass

def alert(context): ...

@task
def work(x=None, y=None): ...

@task(retries=4, multiple_outputs=True)
def split(x=None, y=None): ...

@task.bash(task_id="shell")
def command(x=None, y=None): ...

@setup
def prepare(x=None, y=None): ...

@teardown(on_failure_fail_dagrun=True)
def clean(x=None, y=None): ...

"""
SETTINGS = {
    "retries": ["0", "1", "3"],
    "retry_delay": ["timedelta(seconds=30)", "timedelta(minutes=5)"],
    "execution_timeout": ["timedelta(hours=1)", "None"],
    "pool": ["'small'", "'default_pool'"],
    "pool_slots": ["2"],
    "owner": ["'ann'", "'bo'"],
    "queue": ["'slow'"],
    "priority_weight": ["5"],
    "depends_on_past": ["True", "False"],
    "trigger_rule": ["'all_done'", "'all_success'"],
    "wait_for_downstream": ["True"],
    "do_xcom_push": ["False"],
    "max_active_tis_per_dag": ["2"],
    "on_failure_callback": ["alert", "[alert, alert]"],
    "doc_md": ["'Notes'"],
    "params": ["{'size': 2}", "{'mode': Param('a', enum=['a', 'b'])}"],
}
DEFAULTS = SETTINGS | {
    "env": ["{'A': 'b'}"],
    "text": ["'default'"],
    "word": ["'ho'"],
    "mode": ["'reschedule'"],
    "poke_interval": ["5"],
    "start_date": ["datetime(2024, 2, 1)"],
    "unused": ["1"],
    "y": ["'from defaults'"],
}
# How often an edge's ends are taken in any order, and a construct is used where Airflow may refuse it.
RECKLESS = 0.015


class Program:
    """Everything is kept in the dict `v`, so that a name made in a function can be used after it."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.depth, self.count = [], 0, 0
        # Pairs of an expression and its kind, oldest first. Edges mostly follow this order, to avoid cycles.
        self.nodes = []
        # Open groups, and the arguments of open group functions.
        self.enclosing, self.arguments = [], []
        self.in_mapped_group = False
        # What was made inside each group or block. Wiring the two together nearly always makes a cycle.
        self.inside = {}
        self.marked = set()
        # Each program favours a few constructs, so that these meet often.
        makers = [self.operator, self.call, self.mapped, self.group, self.group_function, self.block]
        makers += [self.shift, self.chain, self.labelled, self.assign, self.mark]
        self.makers = [self.operator, self.call, self.shift, *self.random.choices(makers, k=7)]
        with self.suite(f"with DAG('random_{seed}', {self.dag_options()}) as dag:"):
            self.emit("v = {}")
            self.operator()
            self.statements(4, 12)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def emit(self, line):
        self.lines.append("    " * self.depth + line)

    @contextmanager
    def suite(self, header):
        self.emit(header)
        self.depth += 1
        yield
        if self.lines[-1].endswith(":"):
            self.emit("pass")
        self.depth -= 1

    def statements(self, least, most):
        for _ in range(self.random.randint(least, most if self.depth < 4 else least)):
            self.pick(*self.makers)()

    def name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def define(self, kind, expression):
        variable = f"v[{self.name('n')!r}]"
        self.emit(f"{variable} = {expression}")
        self.nodes.append((variable, kind))
        return variable

    def some(self, table, most):
        names = self.random.sample(sorted(table), self.random.randint(0, most))
        return {name: self.pick(*table[name]) for name in names}

    def default_args(self, probability):
        items = ", ".join(f"{name!r}: {value}" for name, value in self.some(DEFAULTS, 4).items())
        return f"default_args={{{items}}}, " if self.chance(probability) else ""

    def settings(self):
        given = "".join(f"{name}={value}, " for name, value in self.some(SETTINGS, self.pick(0, 3)).items())
        return given + self.default_args(0.15)

    def dag_options(self):
        params = self.pick("", "params={'size': 1, 'day': Param('mon', type='string')}, ")
        return params + self.pick("", "start_date=datetime(2024, 1, 1), ") + self.default_args(0.6)

    def group_options(self):
        return self.pick("", "", "prefix_group_id=False, ", "tooltip='Tip', ") + self.default_args(0.4)

    def of_kind(self, *kinds):
        return [variable for variable, kind in self.nodes if kind in kinds]

    def result(self):
        outputs = [f"{variable}.output" for variable in self.of_kind("operator", "mapped")]
        return self.pick(*outputs, *self.of_kind("result"))

    def value(self, depth=2):
        if self.arguments and self.chance(0.3):
            return self.pick(*self.arguments)
        if depth and self.chance(0.3):
            shape = self.pick("[{}, {}]", "({}, {})", "{{'b': {}, 'a': {}}}")
            return shape.format(self.value(depth - 1), self.value(depth - 1))
        return self.pick("1", "'text'", self.result(), f"{self.result()}['key']", "dag.param('knob', 3)")

    def iterable(self):
        one, other = self.result(), self.result()
        combined = self.pick(f"{one}.zip({other})", f"{one}.concat({other})", f"{one}.map(str)")
        return self.pick("['a', 'b']", one, one, f"[{one}, 'b']", combined)

    def operator(self):
        value = self.value() if self.nodes else "1"
        opening = self.pick(
            "EmptyOperator(",
            "EmptyOperator(",
            "BashOperator(bash_command='true', ",
            f"BashOperator(bash_command='true', env={{'V': {value}}}, ",
            "BashSensor(bash_command='true', ",
            f"Own(text={value}, ",
            f"Own(plain={value}, ",
            "OwnBash(",
            f"Plain(text={value}, ",
        )
        task_id = "t1" if self.chance(RECKLESS / 3) else self.name("t")
        if (groups := self.of_kind("group")) and self.chance(0.08):
            opening += f"task_group={self.pick(*groups)}, "
        return self.define("operator", f"{opening}task_id={task_id!r}, {self.settings()})")

    def function(self):
        function = self.pick("work", "work", "split", "command")
        task_id = self.pick(
            "", "", "task_id='work', ", "task_id='work__1', ", f"task_id={self.name('f')!r}, "
        )
        return f"{function}.override({task_id}{self.settings()})" if self.chance(0.4) else function

    def call(self):
        arguments = self.pick("", self.value(), f"y={self.value()}", f"{self.value()}, y={self.value()}")
        return self.define("result", f"{self.function()}({arguments})")

    def mapped(self):
        if self.in_mapped_group and not self.chance(RECKLESS):
            return
        fixed, over = f"task_id={self.name('m')!r}, {self.settings()}", self.iterable()
        kind, expression = self.pick(
            ("mapped", f"BashOperator.partial({fixed}).expand(bash_command={over})"),
            ("mapped", f"BashSensor.partial({fixed}).expand(bash_command={over})"),
            ("mapped", f"Own.partial({fixed}text={self.value()}).expand(plain={over})"),
            ("mapped", f"Own.partial({fixed}).expand_kwargs([{{'text': {self.result()}}}])"),
            ("result", f"{self.function()}.expand(x={over})"),
            ("result", f"{self.function()}.partial(y={self.value()}).expand(x={over})"),
            ("result", f"{self.function()}.expand_kwargs({self.result()})"),
        )
        self.define(kind, expression)

    def group(self):
        suffixed = self.chance(0.15)
        naming = "'same', add_suffix_on_collision=True" if suffixed else repr(self.name("g"))
        variable = self.define("group", f"TaskGroup({naming}, {self.group_options()})")
        if self.chance(0.25):
            self.shift()
        self.enclosing.append(variable)
        before = len(self.nodes)
        with self.suite(f"with {variable}:"):
            self.statements(0, 4)
        self.inside[self.enclosing.pop()] = dict(self.nodes[before:])

    def group_function(self):
        name, before, was_mapped = self.name("build"), len(self.nodes), self.in_mapped_group
        mapped = self.chance(0.3) and not was_mapped
        call = f".expand({name}_item={self.iterable()})" if mapped else f"({self.value()})"
        self.emit(f"@task_group({self.group_options()})")
        self.in_mapped_group |= mapped
        self.arguments.append(f"{name}_item")
        with self.suite(f"def {name}({name}_item):"):
            self.statements(0, 4)
            returned, kind = self.pick((None, "group"), self.pick((None, "group"), *self.nodes[before:]))
            self.emit(f"return {returned}")
        self.arguments.pop()
        self.in_mapped_group = was_mapped
        members = dict(self.nodes[before:])
        if self.chance(0.2):
            self.emit(name + self.pick("", f".override(group_id={self.name('g')!r})") + call)
        variable = self.define(kind, name + call)
        if returned:
            # It stands for that member from now on.
            self.nodes.pop()
            self.nodes[self.nodes.index((returned, kind))] = (variable, kind)
            self.inside[variable] = self.inside.get(returned, {})
            self.marked |= {variable} if returned in self.marked else set()
        else:
            self.inside[variable] = members

    def special(self, role):
        rule = ", trigger_rule='all_success'" if role == "setup" else ""
        if self.chance(0.4):
            function = "prepare" if role == "setup" else "clean"
            return self.define("result", f"{function}.override(task_id={self.name(role)!r}{rule})()")
        return self.define("operator", f"EmptyOperator(task_id={self.name(role)!r}{rule}).as_{role}()")

    def block(self):
        first, last = self.special("setup"), self.special("teardown")
        ending = self.nodes.pop()
        self.marked |= {first, last}
        opened = self.pick(f"{last}.as_teardown(setups={first})", f"{first} >> {last}", f"{last} << {first}")
        if self.chance(0.2):
            opened = self.pick(first, last, f"{last}.as_teardown(setups=[{first}, {self.special('setup')}])")
        with self.suite(f"with {opened}:"):
            self.statements(0, 3)
        self.nodes.append(ending)

    def mark(self):
        tasks = self.ordered(2, "operator", "result")
        if len(tasks) == 2 and (self.marked.isdisjoint(tasks) or self.chance(RECKLESS)):
            first, last = tasks
            self.marked.update(tasks)
            if self.chance(0.9):
                self.emit(f"getattr({first}, 'operator', {first}).trigger_rule = 'all_success'")
            options = self.pick("", f"setups={first}", f"setups=[{first}], on_failure_fail_dagrun=True")
            self.emit(self.pick(f"{first}.as_setup()", f"{last}.as_teardown({options})"))

    def assign(self):
        name = self.pick(*sorted(SETTINGS))
        target = self.pick(
            *self.of_kind("operator", "mapped"), *(f"{v}.operator" for v in self.of_kind("result"))
        )
        self.emit(f"{target}.{name} = {self.pick(*SETTINGS[name])}")
        if self.chance(0.3):
            value = self.value()
            own = self.define("operator", f"Own(task_id={self.name('t')!r})")
            self.emit(f"{own}.{self.pick('text', 'plain', 'note')} = {value}")

    def ordered(self, count, *kinds):
        pool = self.of_kind(*kinds or ("operator", "mapped", "result", "group"))
        if not self.chance(RECKLESS):
            pool = [variable for variable in pool if variable not in self.enclosing]
        chosen = self.random.sample(pool, min(count, len(pool)))
        if not self.chance(RECKLESS):
            chosen = [one for one in chosen if not any(one in self.inside.get(other, ()) for other in chosen)]
        return chosen if self.chance(RECKLESS) else sorted(chosen, key=pool.index)

    def stages(self, lists_may_meet=False):
        """Operands in the order of the flow, some of them lists; none if there are too few nodes."""
        nodes, stages = self.ordered(self.random.randint(2, 5)), []
        while nodes:
            allowed = lists_may_meet or not stages or not stages[-1].startswith("[")
            size = 2 if allowed and len(nodes) > (1 if stages else 2) and self.chance(0.35) else 1
            taken, nodes = nodes[:size], nodes[size:]
            stages.append(f"[{', '.join(taken)}]" if size > 1 else taken[0])
        return stages if len(stages) > 1 else []

    def flow(self, stages):
        if stages:
            self.emit(" >> ".join(stages) if self.chance(0.7) else " << ".join(reversed(stages)))

    def shift(self):
        self.flow(self.stages())

    def chain(self):
        if stages := self.stages(lists_may_meet=True):
            first, second = (stage if stage.startswith("[") else f"[{stage}]" for stage in stages[:2])
            listed = ", ".join(stages)
            self.emit(
                self.pick(
                    f"chain({listed})", f"chain_linear({listed})", f"cross_downstream({first}, {second})"
                )
            )

    def labelled(self):
        if stages := self.stages():
            label = f"Label({self.name('why')!r})"
            if self.chance(0.2) and not stages[0].startswith("["):
                self.emit(f"{stages[0]}.set_downstream({stages[1]}, {label})")
                return
            stages.insert(self.random.randrange(1, len(stages)), label)
            self.flow(stages) if self.chance(0.8) else self.emit(f"chain({', '.join(stages)})")


def program(seed):
    return PREAMBLE + "\n".join(Program(seed).lines) + "\n"


if __name__ == "__main__":
    print(program(int(sys.argv[1])), end="")
