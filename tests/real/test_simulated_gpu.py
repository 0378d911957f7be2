import pytest
from fakes.gpu import simulated_gpu  # noqa: F401

from textattack_ext.benchmark import BenchmarkSettings, benchmark
from textattack_ext.config import SURROGATE_PRESETS
from textattack_ext.results.folder import RunFolder
from textattack_ext.validity import Gates

FIVE = "xai-greybox,rl-paraphrase,shared-textfooler,shared-bae,shared-iga"


@pytest.mark.usefixtures("simulated_gpu")
def test_the_five_recipes_keep_every_tensor_on_the_gpu(synonyms, tmp_path, request):
    request.addfinalizer(Gates.unload)
    (data := tmp_path / "one.csv").write_text(
        "text,label\nA good film with a great story.,positive"
    )
    settings = BenchmarkSettings(
        victim=SURROGATE_PRESETS["default"][0].model,
        data=data,
        attacks=FIVE,
        surrogates=["class-names"],
        synonyms=synonyms,
        in_flight=1,  # the simulation does not reach into other threads
        query_budget=16,
        device="cuda",
    )
    benchmark(settings, tmp_path / "run", progress=False)
    rows = list(RunFolder(tmp_path / "run").records())
    assert [(row.attack, row.attacked) for row in rows] == [(a, True) for a in FIVE.split(",")]
    assert {weight.device.type for weight in Gates.load(settings.gates).parameters()} == {"cuda"}
