"""The files that a job depends on besides mcexp itself. Finding them builds no task."""

from pathlib import Path

from mcexp.config.schema import alternatives
from mcexp.config.settings import Settings
from mcexp.config.user_code import load_function, module_files
from mcexp.config.validate import PARTS, settings_schema
from mcexp.errors import McexpError


def input_files(settings: Settings) -> dict[str, Path]:
    """Dotted key -> file, for each setting that is annotated as a `Path`."""
    files = {}
    for group in filter(settings.config.__contains__, PARTS):
        node = settings.config[group]
        for key, parameter in settings_schema(load_function(node["_target_"], settings.folders), group).items():
            kinds = alternatives(parameter.annotation)
            if Path in kinds and isinstance(node[key], str):
                places = (folder / Path(node[key]).expanduser() for folder in (Path(), *settings.folders))
                if file := next(filter(Path.is_file, places), None):
                    files[f"{group}.{key}"] = file
                elif str not in kinds:
                    raise McexpError(f"{group}.{key}={node[key]} is not a file; check the path, from {Path.cwd()}")
    return files


def named_modules(settings: Settings) -> list[str]:
    """The modules that the config has imported: each part's, and that of a Gymnasium id `module:Name-v0`."""
    config = settings.config
    modules = [config[group]["_target_"].rpartition(".")[0] for group in PARTS if group in config]
    if config["env"]["_target_"].startswith("mcexp.") and ":" in str(config["env"].get("id")):
        modules.append(config["env"]["id"].partition(":")[0])
    return [name for name in modules if all(word.isidentifier() for word in name.split("."))]


def source_files(settings: Settings) -> dict[str, bytes]:
    """Path from its folder -> contents, for every file of the user's own parts."""
    return {
        name.replace(".", "/") + ("/__init__.py" if file.name == "__init__.py" else ".py"): file.read_bytes()
        for name, file in module_files(named_modules(settings), settings.folders).items()
    }
