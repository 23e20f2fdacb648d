import threading
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info, threadpool_limits

from ga_elm import threads
from ga_elm.runtime.blas import serial_blas
from ga_elm.runtime.threads import thread_map


def counts():
    return {info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"}


def held_counts():
    with serial_blas:
        return counts()


def in_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def test_any_thread_holds_blas_despite_the_users_limit_and_restores_it():
    with threadpool_limits(2, "blas"):
        before = counts()
        assert held_counts() == in_another_thread(held_counts) == {1}
        assert counts() == before


def test_blas_is_held_in_each_thread_of_a_map():
    both = threading.Barrier(2, timeout=30)

    def meet(_):
        both.wait()
        return counts()

    with threads(2):
        assert thread_map(meet, range(2)) == [{1}, {1}]


def test_the_users_threads_can_still_set_limits_afterwards():
    def limited_counts():
        with threadpool_limits(1, "blas"):
            return counts()

    held_counts()
    assert in_another_thread(limited_counts) == {1}
