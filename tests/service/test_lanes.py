import asyncio

from starlette.exceptions import HTTPException

from cisgraph.service.lanes import Lanes


def outcomes(lanes, work_seconds):
    async def work(seconds):
        try:
            async with lanes.turn():
                await asyncio.sleep(seconds)
        except HTTPException as refusal:
            return refusal.status_code
        return 200

    async def together():
        return await asyncio.gather(*map(work, work_seconds))

    return asyncio.run(together())


def test_some_wait_their_turn_and_the_rest_are_refused():
    assert outcomes(Lanes("tests", 2, 1, 60), [0.01] * 5) == [200, 200, 200, 503, 503]


def test_nobody_waits_for_ever():
    assert outcomes(Lanes("tests", 1, 9, 0.01), [0.3, 0]) == [200, 503]
