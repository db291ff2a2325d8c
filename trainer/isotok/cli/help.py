"""The layout of a command's `--help`, and the example that ends it."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

EXAMPLES = {
    "init": "isotok init --preset llama3 -o new.yaml",
    "schema": "isotok schema > isotok.schema.json",
    "check": "isotok check config.yaml --quick",
    "train": "isotok train --corpus data --vocab-size 1000 -o out\n"
    "isotok train config.yaml --set run.memory=8GB",
    "count": "isotok count config.yaml -o counts.parquet",
    "verify": "isotok verify out --data data",
    "eval": "isotok eval out --data data/docs.jsonl --group-by lang --html report.html",
    "sweep": "isotok sweep config.yaml --set holdout=0.1 -o candidates \\\n"
    "  --vary 'preset=[multilingual, o200k]' --vary 'vocab_size=[500, 1000]'",
    "audit": "isotok audit out --quote",
    "diff": "isotok diff out other --data data",
    "reproduce": "isotok reproduce out",
    "encode": "isotok encode out 'Hello, world'",
    "decode": "isotok decode out 72 105",
    "edit": "isotok edit out -o chat --rename '<|reserved_0|>=<|end|>' \\\n"
    "  --set 'roles.eos=<|end|>'",
    "prune": "isotok prune out --to 500 --data data -o smaller",
    "export": "isotok export out --to tiktoken -o exported",
    "tokenize": "isotok tokenize out --data data --format megatron -o shards",
    "show": "isotok show shards --document 0",
    "submit": "isotok submit config.yaml --address http://127.0.0.1:8265",
    "submit tokenize": "isotok submit tokenize out --data s3://bucket/corpus/ \\\n"
    "  --format megatron -o s3://bucket/shards --address http://127.0.0.1:8265",
    "submit sweep": "isotok submit sweep config.yaml --vary 'preset=[gpt2, o200k]' \\\n"
    "  --set holdout=0.01 -o s3://bucket/sweep --address http://127.0.0.1:8265",
    "jobs list": "isotok jobs list --address http://127.0.0.1:8265",
    "jobs status": "isotok jobs status ID",
    "jobs logs": "isotok jobs logs ID --follow",
    "jobs stop": "isotok jobs stop ID",
    "jobs fetch": "isotok jobs fetch ID -o out",
}


_Function = TypeVar("_Function", bound=Callable[..., object])


class Argument(click.Argument):
    """A positional argument with a line of help, which click takes only from 8.5 on."""

    def __init__(self, *declarations: Any, help: str, **settings: Any) -> None:
        super().__init__(*declarations, **settings)
        self.description = help


def argument(name: str, **settings: Any) -> Callable[[_Function], _Function]:
    return click.argument(name, cls=Argument, **settings)


class Command(click.Command):
    """A command whose help lists its arguments, and ends with an example."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        arguments = (each for each in self.params if isinstance(each, Argument))
        flags = (each for each in self.get_params(ctx) if isinstance(each, click.Option))
        for title, rows in {
            "Arguments": [(str(each.metavar).strip("[]"), each.description) for each in arguments],
            "Options": [row for flag in flags if (row := flag.get_help_record(ctx))],
        }.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            # The lines are written as they are, since wrapping would break a shell command.
            for line in EXAMPLES[ctx.command_path.removeprefix("isotok ")].splitlines():
                formatter.write(f"  {line}\n")


class Group(click.Group):
    """Commands that help lists in the order of the work, not of the alphabet."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)
