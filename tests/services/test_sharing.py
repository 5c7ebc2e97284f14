"""Answers that tabs share."""

import asyncio

import httpx

from coterie_dashboard.sharing import SharedAnswers


def test_an_answer_is_shared_only_under_one_pulse_credential_and_host():
    asked = []

    async def app(scope, receive, send):
        asked.append(scope)
        await send({"type": "http.response.start", "status": 200, "headers": []})
        await send({"type": "http.response.body", "body": b"%d" % len(asked)})

    async def answers():
        usual = {"Coterie-Pulse": "1", "Authorization": "a", "Host": "a"}
        each = [usual, usual, *(usual | {name: "other"} for name in usual), {}, {}]
        async with httpx.AsyncClient(transport=httpx.ASGITransport(SharedAnswers(app))) as client:
            return [(await client.get("http://a/api/status", headers=one)).json() for one in each]

    assert asyncio.run(answers()) == [1, 1, 2, 3, 4, 5, 6]
