"""Lets a killed run go on where it stopped, and keeps a new run from writing over an old one."""

from __future__ import annotations

import contextlib
import fcntl
import json
import shutil
import time
from pathlib import Path
from typing import Any

import accelerate
import torch
import transformers

RECORD = "run.json"
RESUME_FOLDER = "resume"
RESULTS = ("checkpoint-*/*", f"{RESUME_FOLDER}/*", "*.safetensors", "pytorch_model*.bin", "adapter_model.bin")
MOST_TIME_SAVING = 0.05  # of the run


def read_json(path: Path) -> dict[str, Any]:
    """Empty where the file is missing or half written."""
    try:
        return dict(json.loads(path.read_text(encoding="utf-8")))
    except (OSError, ValueError):
        return {}


def has_steps_left(checkpoint: Path) -> bool:
    state = read_json(checkpoint / "trainer_state.json")
    return bool(state.get("global_step", 0) < state.get("max_steps", 0))


class OutputFolder:
    def __init__(self, path: str, settings: dict[str, Any]) -> None:
        """`settings` tell this run from any other."""
        self.path = Path(path)
        self.settings = settings
        self.held = contextlib.ExitStack()

    def lock(self) -> None:
        """For as long as this process lives. A rank may outlive a launcher that was killed."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            fcntl.flock(self.held.enter_context((self.path / ".lock").open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SystemExit(
                f"Another run is still writing to {self.path}. Stop it, or choose another --output_dir."
            ) from None
        except OSError:  # some cluster file systems have no locks
            pass

    def newest_checkpoint(self) -> Path | None:
        """The Trainer writes its state last, so a checkpoint that has it is whole."""
        folders = [*self.path.glob("checkpoint-*"), *self.path.glob(f"{RESUME_FOLDER}/checkpoint-*")]
        steps = {read_json(folder / "trainer_state.json").get("global_step", 0): folder for folder in folders}
        return steps[max(steps)] if any(steps) else None

    def resume_point(self, can_resume: bool) -> str | None:
        """Stops where going on would replace results."""
        if not any(any(self.path.glob(pattern)) for pattern in RESULTS):
            return None
        record, newest = read_json(self.path / RECORD), self.newest_checkpoint()
        before = record.get("settings", {})
        if before != self.settings:
            changed = ", ".join(key for key in {**before, **self.settings} if before.get(key) != self.settings.get(key))
            differs = f", which differs in {changed}" if before else ""
            advice = (
                f" To train that model further, also pass --model_name_or_path {self.path}."
                * (self.path / "config.json").exists()
            )
            if newest and has_steps_left(newest):
                advice = f" To go on with that run, pass --resume_from_checkpoint {newest}."
            raise SystemExit(
                f"{self.path} holds the results of another run{differs}. Choose another --output_dir.{advice}"
            )
        if record.get("finished"):
            print(f"This run has finished, and its model is in {self.path}.")
            raise SystemExit(0)
        if newest and not can_resume:
            raise SystemExit(f"{newest} holds only weights, so the run cannot resume. Choose another --output_dir.")
        return str(newest) if newest else None

    def record(self, finished: bool) -> None:
        draft = self.path / f"{RECORD}.new"
        draft.write_text(json.dumps({"settings": self.settings, "finished": finished}, indent=2), encoding="utf-8")
        draft.replace(self.path / RECORD)


class ResumePoint(transformers.TrainerCallback):
    """Keeps one recent checkpoint in a folder of its own, until the run's next checkpoint makes it needless."""

    def __init__(self, minutes: float) -> None:
        self.interval = minutes * 60
        self.since = time.monotonic()
        self.usual: tuple[str, int | None] | None = None  # the folder and the limit, while ours stand in for them

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if control.should_save or control.should_training_stop:
            return
        # All the ranks must save together, so they go by one clock.
        due = torch.tensor(int(time.monotonic() - self.since >= self.interval), device=args.device)
        if accelerate.utils.broadcast(due).item():
            self.usual, self.since = (args.output_dir, args.save_total_limit), time.monotonic()
            args.output_dir, args.save_total_limit = str(Path(args.output_dir, RESUME_FOLDER)), 1
            control.should_save = True

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self.usual:
            (args.output_dir, args.save_total_limit), self.usual = self.usual, None
            self.interval = max(self.interval, (time.monotonic() - self.since) / MOST_TIME_SAVING)
        elif args.should_save:
            for checkpoint in Path(args.output_dir, RESUME_FOLDER).glob("checkpoint-*"):
                shutil.rmtree(checkpoint)
        self.since = time.monotonic()
