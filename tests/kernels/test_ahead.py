import subprocess

import pytest

import ga_elm
from ga_elm.kernels import ahead, compiled


def test_the_calls_suit_their_kernels_and_fill_the_cache():
    ahead.compile_kernels()

    assert not compiled.awaits_compiling(ahead.pair_up)

    @compiled.kernel
    def never_called():
        pass

    assert compiled.awaits_compiling(never_called)


@pytest.mark.parametrize(("cold", "cores", "count"), [(True, 2, 1), (True, 1, 0), (False, 2, 0)])
def test_a_process_starts_only_if_it_helps_and_ends_with_the_block(monkeypatch, cold, cores, count):
    started = []

    class Recorded(subprocess.Popen):
        def __enter__(self):
            started.append(self)
            return self

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    monkeypatch.setattr(ahead, "awaits_compiling", lambda _: cold)
    with pytest.raises(KeyboardInterrupt), ga_elm.threads(cores), ahead.compiling_ahead():
        raise KeyboardInterrupt
    assert len(started) == count
    for process in started:
        assert process.wait(timeout=10) != 0
