import gzip
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from xmlrpc.client import Fault, ServerProxy, dumps

import pytest
from support import refusal
from systems import SENTENCES
from toy import serving, write_toy

from moses_ff import Decoder


@pytest.fixture(scope="module")
def ini(tmp_path_factory):
    return write_toy(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="module")
def address(ini):
    with serving(ini, "-server-timeout", 1, "-server-maxconn", 2) as listening:
        yield listening


def translate(address, text, **request):
    request = {key.replace("_", "-"): value for key, value in request.items()}
    with ServerProxy("http://{}:{}/RPC2".format(*address)) as proxy:
        return proxy.translate({"text": text, **request})


def status(address, body, **headers):
    connection = HTTPConnection(*address)
    connection.request("POST", "/RPC2", body, {k.replace("_", "-"): v for k, v in headers.items()})
    with connection.getresponse() as response:
        return response.status


def test_it_listens_on_loopback_and_names_a_port_in_use(ini, address):
    assert address[0] == "127.0.0.1"
    message = refusal("moses-ff-decode", "-f", ini, "--server", "--server-port", address[1])
    assert "cannot listen" in message


def test_a_translation_with_its_alignments(address):
    assert translate(address, "a b\n") == {"text": "x y "}
    assert translate(address, "") == {"text": ""}
    answer = translate(address, "größe a b", align="true", word_align=True)
    assert answer["text"] == "größe x y "
    assert answer["word-align"] == [{"source-word": i, "target-word": i} for i in range(3)]
    assert answer["align"][2] == {"tgt-start": 1, "tgt-end": 1, "src-start": 1, "src-end": 1}


def test_an_nbest_list(ini, address):
    wanted = {"nbest_distinct": "true", "add_score_breakdown": "true", "align": "true"}
    entries = translate(address, "a b", nbest=20, **wanted)["nbest"]
    expected = Decoder(ini).nbest("a b", 20)
    assert [(e["hyp"].strip(), e["totalScore"]) for e in entries] == [
        (t.text, t.score) for t in expected
    ]
    assert entries[0]["scores"]["WordPenalty0"][0] == [-4]
    assert " WordPenalty0= -4 " in entries[0]["fvals"]
    _, whole = next(entry["align"] for entry in entries if entry["hyp"] == "z z x ")
    assert whole == {"tgt-start": 0, "tgt-end": 2, "src-start": 0, "src-end": 1}


def test_settings_last_for_a_request_and_weights_stay(ini):
    with serving(ini) as address:
        assert translate(address, '<n translation="q">b</n>', xml_input="exclusive")["text"] == "q "
        assert len(translate(address, "b", nbest=9, cube_pruning_pop_limit=1)["nbest"]) == 1
        assert len(translate(address, "b", nbest=9)["nbest"]) == 3
        assert translate(address, "b", weights="TM0= -1 0 0 0\tLM0= 0.5")["text"] == "z "
        assert translate(address, "b")["text"] == "z "


@pytest.mark.parametrize(
    ("text", "request_", "message"),
    [
        ("a|b", {}, "escape"),
        (3, {}, "text must be"),
        ("a " * 10_001, {}, "at most 10,000 words"),
        ("a " * 101, {"sg": True}, "at most 100 words"),
        ("a", {"nbest": 10**6}, "from 0 to 10,000"),
        ("a", {"align": "perhaps"}, "true or false"),
        ("a", {"weights": "Other= 1"}, "no feature of that name"),
    ],
    ids=range(7),
)
def test_a_bad_request_gets_a_fault(address, text, request_, message):
    with pytest.raises(Fault, match=message):
        translate(address, text, **request_)


def test_requests_are_bounded(address):
    good, large = (dumps(({"text": text},), "translate") for text in ("a", " " * 2**21))
    assert status(address, good) == 200
    assert status(address, large) == 413
    assert status(address, gzip.compress(large.encode()), Content_Encoding="gzip") == 413
    assert status(address, good.replace("?>", '?><!DOCTYPE a [<!ENTITY b "c">]>')) == 413
    assert status(address, good, Origin="http://localhost") == 403


def test_silent_clients_cannot_hold_every_connection(address):
    with socket.create_connection(address) as first, socket.create_connection(address):
        first.sendall(b"POST /RPC2 HTTP/1.0\r\nContent-Length: 99\r\n\r\n<")
        time.sleep(0.1)
        assert translate(address, "a")["text"] == "x "


def test_many_clients_get_their_own_answers(sample):
    sentences = SENTENCES * 4
    expected = [f"{each.text} " for each in Decoder(sample.ini).translate_batch(sentences)]
    with serving(sample.ini) as address, ThreadPoolExecutor(32) as clients:
        assert list(clients.map(lambda s: translate(address, s)["text"], sentences)) == expected
