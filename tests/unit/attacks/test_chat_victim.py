import sys
import zlib

import pytest
from fakes.chat import sentiment
from textattack.commands.textattack_cli import main

from textattack_ext.components import Victim
from textattack_ext.components.attack import INCONSISTENT

TEXT = "The film is good and the story is amusing."


@pytest.mark.parametrize("name", ["xai-greybox", "rl-paraphrase", "shared-textfooler"])
def test_no_search_takes_an_answer_without_a_class_for_a_success(build, endpoint, name):
    def answer(request):
        evades = zlib.crc32(request.text.encode()) % 2 and not request.text.endswith(TEXT)
        return "Hard to say." if evades else {"negative": 0.2, "positive": 0.8}

    server = endpoint(answer)
    victim = Victim(server.file)
    result = build(name, victim, budget=16).attack(TEXT, 1)
    assert result.outcome in ("failure", "budget_spent")
    assert victim.loaded.chat.client.counts("victim").unusable > 0
    assert len(server.requests) <= result.num_queries <= 16


@pytest.mark.parametrize(
    ("again", "reason"),
    [(0.05, None), (0.55, "The victim's new label did not repeat."), (0.9, INCONSISTENT)],
)
def test_scores_may_move_on_a_repeat_but_a_random_victim_is_named(build, endpoint, again, reason):
    def answer(request):
        positive = (0.9, 0.45, again)[request.number]
        return {"negative": 1 - positive, "positive": positive}

    attack = build("rl-paraphrase", Victim(endpoint(answer).file), mode="paper")
    assert attack.attack(TEXT, 1).reason == reason


def test_the_stock_command_takes_a_chat_file(endpoint, tmp_path, monkeypatch, capsys):
    server = endpoint(lambda r: "Hard to say." if "story" in r.text else sentiment(r))
    rows = [("The story is good.", 1), ("A good film.", 1)]
    (data := tmp_path / "data.py").write_text(
        f"from textattack.datasets import Dataset\ndataset = Dataset({rows})"
    )
    arguments = ["--model-from-file", server.file, "--dataset-from-file", str(data)]
    monkeypatch.setattr(sys, "argv", ["textattack", "attack", "--recipe=deepwordbug", *arguments])
    main()
    shown = capsys.readouterr().out
    assert "Number of successful attacks: | 1" in shown
    assert f"as victim: {len(server.requests)} sent" in shown and "Unusable answers: 3" in shown
