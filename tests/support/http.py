"""A participant over HTTP, with no browser."""

import io
import re
import secrets

from PIL import Image

from tests.support.lab import picture_number, right_answer


def prolific_link(study, person="person1", session="session1", wave=1):
    later = f"&wave={wave}&key={study.wave_key(wave)}" if wave > 1 else ""
    return f"/s/{study.name}?PROLIFIC_PID={person}&STUDY_ID=s1&SESSION_ID={session}{later}"


def agree(client, link, version=1, nonce=None):
    form = {"decision": "agree", "version": version, "nonce": nonce or secrets.token_hex(16)}
    return client.post(link, data=form)


def heading(response):
    return re.search(r"<h1>(.*?)</h1>", response.text)[1]


def unpack(bundle):
    stream, trials = io.BytesIO(bundle), []
    while count := stream.read(1):
        trials.append([stream.read(int.from_bytes(stream.read(4))) for _ in range(count[0])])
    return trials


class Bot:
    def __init__(self, client, link):
        self.client = client
        entered = agree(client, link)
        assert entered.status_code == 303, entered.text
        self.address = entered.location
        self.browser = secrets.token_hex(8)
        self.tab = self.open()["tab"]
        self.given = []

    def open(self):
        return self.client.post(f"{self.address}/open", json={"browser": self.browser}).json

    def state(self):
        return self.client.get(f"{self.address}/state").json

    def item_at(self, position):
        """Which synthetic item is shown, known from its picture alone."""
        [[left, *_]] = unpack(self.client.get(f"{self.address}/images/{position}/1").data)
        return picture_number(Image.open(io.BytesIO(left)).getpixel((5, 5))) // 2

    def save(self, position, response="same", **fields):
        answer = {"position": position, "tab": self.tab, "response": response, "rating": 50, **fields}
        return self.client.post(f"{self.address}/answers", json=answer)

    def answer(self, count=None, decide=right_answer):
        """Answer `count` trials, or all that are left."""
        while count != 0 and (part := (state := self.state())["part"]):
            for position, trial in enumerate(part["trials"][:count], state["position"]):
                item = self.item_at(position)
                rating = 50 if part["screens"][trial["screen"]]["control"]["slider"] else None
                self.given.append((str(item), decide(item)))
                saved = self.save(position, self.given[-1][1], rating=rating)
                assert saved.status_code == 200, saved.text
                count = count and count - 1
        return self

    def fill(self, *answers):
        """Answer the next questions."""
        for position, answer in enumerate(answers, self.state()["position"]):
            assert self.save(position, answer, rating=None).status_code == 200
        return self

    def page(self):
        return self.client.get(self.address)
