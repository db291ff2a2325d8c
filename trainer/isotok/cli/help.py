"""The layout of a command's `--help`, and the example that ends it."""

from typing import Any

from typer.core import TyperArgument, TyperCommand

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


class Command(TyperCommand):
    """A command whose help shows each argument by its metavar alone, with no Python type."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(str(argument.metavar) for argument in self._arguments())]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        arguments = [(str(each.metavar).strip("[]"), each.help or "") for each in self._arguments()]
        flags = (each for each in self.get_params(ctx) if not isinstance(each, TyperArgument))
        options = [row for flag in flags if (row := flag.get_help_record(ctx))]
        for title, rows in (("Arguments", arguments), ("Options", options)):
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Example"):
            # The lines are written as they are, since wrapping would break a shell command.
            for line in EXAMPLES[ctx.command_path.removeprefix("isotok ")].splitlines():
                formatter.write(f"  {line}\n")

    def _arguments(self) -> list[TyperArgument]:
        return [each for each in self.params if isinstance(each, TyperArgument)]
