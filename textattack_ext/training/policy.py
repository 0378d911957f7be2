"""A paraphraser that learns: its log-probabilities, its frozen reference, and its updates."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import torch
import transformers

from textattack_ext.config import BRANCHING
from textattack_ext.errors import InputError
from textattack_ext.models.decoding.branching import branches
from textattack_ext.models.decoding.decoders import sample
from textattack_ext.models.decoding.forcing import teacher_forced
from textattack_ext.models.paraphraser import Paraphraser, Prompt, policy_location, usual_decoder
from textattack_ext.models.runtime import loading
from textattack_ext.models.runtime.devices import best_device, is_out_of_memory
from textattack_ext.training.settings import TrainSettings

logger = logging.getLogger(__name__)
Item = TypeVar("Item")
Result = TypeVar("Result")


class Sample(NamedTuple):
    tokens: list[int]
    # The tokens before this one only copy the source, and earn no credit or blame.
    start: int = 0
    # None for a mere copy, or if a piece of the sentence was lost.
    rewrite: str | None = None


class Policy:
    def __init__(self, settings: TrainSettings) -> None:
        torch.manual_seed(settings.seed)
        # Dropout stays off, so that a sample is scored by the very policy that drew it.
        self.paraphraser = _load(settings).to(best_device()).eval()
        self.paraphraser.precision = settings.precision
        self.model, self.settings = self.paraphraser.model, settings
        self.decoder = settings.decoder or usual_decoder(self.paraphraser.manifest)
        self.paraphraser.prepare(self.decoder, settings.candidates)
        self.by_edit = self.decoder == BRANCHING
        self.parameters = {n: p for n, p in self.model.named_parameters() if p.requires_grad}
        self._reference = [p.detach().clone() for p in self.parameters.values()]
        self.optimizer = torch.optim.AdamW(self.parameters.values(), fused=True)
        self.micro_batch = settings.micro_batch

    def draw(self, prompts: Sequence[Prompt], seed: int) -> list[list[Sample]]:
        """For each prompt, distinct single edits or else whole rewrites."""
        work = partial(self._edits if self.by_edit else self._rewrites, seed=seed)
        with self.paraphraser.autocast():
            return [samples for piece in self.in_pieces(prompts, work) for samples in piece]

    def _edits(self, prompts: Sequence[Prompt], seed: int) -> list[list[Sample]]:
        copies, read = list(map(self.paraphraser.copy, prompts)), self.paraphraser.read
        found = branches(self.model, [p.source for p in prompts], copies, self.settings.edits, seed)
        # The token that rejoins the copy is left out: blaming it would teach edits to run on.
        return [
            [Sample(c.tokens[: b.fork] + b.tokens, b.fork, read(prompt, b.whole(c))) for b in own]
            or [Sample(c.tokens)]
            for prompt, c, own in zip(prompts, copies, found, strict=True)
        ]

    def _rewrites(self, prompts: Sequence[Prompt], seed: int) -> list[list[Sample]]:
        settings, sources = self.settings, [prompt.source for prompt in prompts]
        limits = [settings.max_tokens or prompt.max_tokens for prompt in prompts]
        seeds = [seed] * len(sources)
        drawn = sample(self.model, sources, settings.samples, limits, seeds, settings.temperature)
        return [
            [Sample(tokens, 0, self.paraphraser.read(prompt, tokens)) for tokens in own]
            for prompt, own in zip(prompts, drawn, strict=True)
        ]

    def log_probabilities(
        self, sources: Sequence[list[int]], samples: Sequence[Sequence[Sample]]
    ) -> tuple[Sequence[torch.Tensor], Sequence[torch.Tensor]]:
        """For each source: its samples' log-probabilities, and their entropies per token."""
        targets = [[sample.tokens for sample in own] for own in samples]
        with self.paraphraser.autocast():
            logits, rows = teacher_forced(self.model, sources, targets)
        distributions = logits.log_softmax(dim=1)
        flat = [sample for own in samples for sample in own]
        counted = [
            (owner, row, token)
            for owner, (sample, own) in enumerate(zip(flat, rows, strict=True))
            for row, token in list(zip(own, sample.tokens, strict=True))[sample.start :]
        ]
        owners, places, tokens = torch.tensor(counted, device=logits.device).T
        with torch.no_grad():
            spread = -torch.linalg.vecdot(distributions.exp(), distributions)
        totals, entropies = (
            logits.new_zeros(len(flat)).index_add(0, owners, values)
            for values in (distributions[places, tokens], spread[places])
        )
        entropies /= logits.new_tensor([len(sample.tokens) - sample.start for sample in flat])
        sizes = list(map(len, samples))
        return totals.split(sizes), entropies.split(sizes)

    @contextmanager
    def as_reference(self) -> Iterator[None]:
        """Within this block the policy is the one that the run started from."""
        learned = [parameter.data for parameter in self.parameters.values()]
        try:
            self._use(self._reference)
            with torch.no_grad():
                yield
        finally:
            self._use(learned)

    def _use(self, values: Sequence[torch.Tensor]) -> None:
        for parameter, value in zip(self.parameters.values(), values, strict=True):
            parameter.data = value

    def accumulate(
        self,
        items: Sequence[Item],
        loss_of: Callable[["Policy", Sequence[Item]], tuple[torch.Tensor, Result]],
        total: int,
    ) -> list[Result]:
        """The gradient that `items` add to a mean over `total`. Returns each piece's note."""

        def backward(places: Sequence[int]) -> Result:
            if places[0] == 0:  # a retry may leave half a gradient
                self.optimizer.zero_grad()
            loss, noted = loss_of(self, [items[place] for place in places])
            (loss * len(places) / total).backward()
            return noted

        self.optimizer.zero_grad()
        return self.in_pieces(range(len(items)), backward)

    def step(self, learning_rate: float) -> None:
        if limit := self.settings.max_gradient_norm:
            torch.nn.utils.clip_grad_norm_(self.parameters.values(), limit)
        self.optimizer.param_groups[0]["lr"] = learning_rate
        self.optimizer.step()

    def in_pieces(
        self, items: Sequence[Item], work: Callable[[Sequence[Item]], Result]
    ) -> list[Result]:
        """`work` on micro-batches, starting again with smaller ones if memory runs out."""
        while True:
            size = min(self.micro_batch, len(items) or 1)
            try:
                return [work(items[start : start + size]) for start in range(0, len(items), size)]
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if size == 1:
                    raise InputError(
                        "Memory ran out on a single text. Lower samples or max_source_tokens."
                    ) from error
            torch.cuda.empty_cache()
            self.micro_batch = size // 2
            logger.warning("Memory ran out; going on with %d texts at once.", self.micro_batch)

    def weights(self) -> dict[str, torch.Tensor]:
        return {name: p.detach().to("cpu", copy=True) for name, p in self.parameters.items()}

    def save(self, weights: dict[str, torch.Tensor], out: Path) -> None:
        for name, value in weights.items():
            self.parameters[name].data.copy_(value)
        self.model.save_pretrained(out)
        if self.settings.adapter:
            (out / "README.md").unlink(missing_ok=True)  # PEFT's blank model card
        else:
            self.paraphraser.tokenizer.save_pretrained(out)


def _load(settings: TrainSettings) -> Paraphraser:
    start = os.path.expanduser(policy_location(settings.policy))
    with loading.loading(settings.policy, "--policy"):
        from peft import LoraConfig, get_peft_model

        adapter_base = loading.adapter_base(start)
        base = loading.as_base(adapter_base or start)
        tokenizer = loading.load_tokenizer(base)
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(base, trust_remote_code=False)
        if adapter_base:
            model = loading.load_adapter(model, start, trainable=True)
            if not settings.adapter:
                model = model.merge_and_unload().requires_grad_(True)
        elif settings.adapter:
            rank = settings.adapter_rank
            lora = LoraConfig(
                task_type="SEQ_2_SEQ_LM", r=rank, lora_alpha=2 * rank, target_modules="all-linear"
            )
            model = get_peft_model(model, lora)
    return Paraphraser(model, tokenizer, loading.read_manifest(start))
