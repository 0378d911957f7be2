"""A paraphraser that learns: its log-probabilities, its frozen reference, and its updates."""

import copy
import logging
import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeVar

import torch
import transformers

from textattack_ext.errors import InputError
from textattack_ext.models.decoding.state import padded
from textattack_ext.models.paraphraser import Paraphraser, policy_location
from textattack_ext.models.runtime import loading
from textattack_ext.models.runtime.devices import best_device, is_out_of_memory
from textattack_ext.models.runtime.packed_linear import pack_linear_layers
from textattack_ext.training.settings import TrainSettings

logger = logging.getLogger(__name__)
Item = TypeVar("Item")
Result = TypeVar("Result")


class Policy:
    def __init__(self, settings: TrainSettings) -> None:
        torch.manual_seed(settings.seed)
        # Dropout stays off, so that a sample is scored by the very policy that drew it.
        self.paraphraser = _load(settings).to(best_device()).eval()
        self.paraphraser.precision = settings.precision
        self.model = self.paraphraser.model
        self._frozen = None if settings.adapter else copy.deepcopy(self.model).requires_grad_(False)
        self.parameters = {n: p for n, p in self.model.named_parameters() if p.requires_grad}
        self.optimizer = torch.optim.AdamW(self.parameters.values(), fused=True)
        self.micro_batch = settings.micro_batch
        self._max_gradient_norm = settings.max_gradient_norm

    def log_probabilities(
        self, sources: Sequence[list[int]], targets: Sequence[Sequence[list[int]]]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """For each source's targets, the log-probability and the entropy, both per token."""
        distributions, tokens, mask = self._distributions(self.model, sources, targets)
        with torch.no_grad():
            entropy = -(distributions.exp() * distributions).sum(dim=1)
        chosen = distributions.gather(1, tokens[:, None])[:, 0]
        return _per_token(chosen, mask, len(sources)), _per_token(entropy, mask, len(sources))

    @torch.no_grad()
    def reference_log_probabilities(
        self, sources: Sequence[list[int]], targets: Sequence[Sequence[list[int]]]
    ) -> torch.Tensor:
        model = self.model if self._frozen is None else self._frozen
        with model.disable_adapter() if self._frozen is None else nullcontext():
            distributions, tokens, mask = self._distributions(model, sources, targets)
        return _per_token(distributions.gather(1, tokens[:, None])[:, 0], mask, len(sources))

    def supervised_loss(self, pairs: Sequence[tuple[list[int], list[int]]]) -> torch.Tensor:
        sources, targets = [pair[0] for pair in pairs], [[pair[1]] for pair in pairs]
        distributions, tokens, mask = self._distributions(self.model, sources, targets)
        # Each pair weighs the same, or its weight would depend on the others in its micro-batch.
        losses = torch.nn.functional.nll_loss(distributions, tokens, reduction="none")
        return _per_token(losses, mask, len(pairs)).mean()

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
        if self._max_gradient_norm:
            torch.nn.utils.clip_grad_norm_(self.parameters.values(), self._max_gradient_norm)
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
        if self._frozen is None:
            (out / "README.md").unlink(missing_ok=True)  # PEFT's blank model card
        else:
            self.paraphraser.tokenizer.save_pretrained(out)

    def _distributions(
        self, model: Any, sources: Sequence[list[int]], targets: Sequence[Sequence[list[int]]]
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The log-distribution at each real target token, those tokens, and where they stand."""
        source_ids, source_mask = padded(sources, model.device)
        tokens, mask = padded([target for row in targets for target in row], model.device)
        start = torch.full_like(tokens[:, :1], model.config.decoder_start_token_id)
        # Padding is kept from the vocabulary projection, which is the largest layer.
        hook = model.get_output_embeddings().register_forward_pre_hook(
            lambda _, arguments: (arguments[0][mask],)
        )
        with hook, self.paraphraser.autocast():
            encoded = model.get_encoder()(input_ids=source_ids, attention_mask=source_mask)[0]
            logits = model(
                encoder_outputs=(encoded.repeat_interleave(len(targets[0]), dim=0),),
                attention_mask=source_mask.repeat_interleave(len(targets[0]), dim=0),
                decoder_input_ids=torch.cat([start, tokens[:, :-1]], dim=1),
                use_cache=False,
            ).logits
        return logits.float().log_softmax(dim=-1), tokens[mask], mask


def _per_token(values: torch.Tensor, mask: torch.Tensor, texts: int) -> torch.Tensor:
    table = values.new_zeros(mask.shape).masked_scatter(mask, values)
    return (table.sum(dim=1) / mask.sum(dim=1)).view(texts, -1)


def _load(settings: TrainSettings) -> Paraphraser:
    start = os.path.expanduser(policy_location(settings.policy))
    with loading.loading(settings.policy, "--policy"):
        from peft import LoraConfig, get_peft_model

        adapter_base = loading.adapter_base(start)
        base = loading.as_base(adapter_base or start)
        tokenizer = loading.load_tokenizer(base)
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(base, trust_remote_code=False)
        if settings.adapter:
            pack_linear_layers(model)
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
