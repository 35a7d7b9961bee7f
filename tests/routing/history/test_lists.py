from typing import Literal

import pytest

from routing.history.lists import cancelled_subject, list_asked_for
from tests.fakes.catalogs import SERVICES, declare


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("what's pending", "pending"),
        ("anything waiting on me", "pending"),
        ("what needs my approval", "pending"),
        ("do i have anything to approve", "pending"),
        ("show me my schedules", "schedules"),
        ("what's scheduled", "schedules"),
        ("cancel my schedule", "schedules"),
        ("cancel schedule 2", "schedules"),
        ("cancel the scheduled api restart in staging", "schedules"),
        ("cancel the scheduled delivery", None),
        ("cancel the api restart", None),
        ("show the scheduled api restart", None),
        ("list upcoming runs", "schedules"),
        ("what was scheduled", None),
        ("show pending pods", None),
        ("make it pending", None),
        ("scheduled", None),
        ("show me all of it", None),
    ],
)
def test_a_list_is_asked_for_by_its_topic_and_mere_wording(text, name):
    assert list_asked_for(text, SERVICES) == name


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("show my schedule", declare("shifts", "read", "Show the on-call schedule.")),
        ("cancel schedule 2", declare("schedule-visit", "write", "Book a visit.")),
        (
            "what's pending",
            declare("orders", "read", "List orders.", ("state", "Which.", Literal["pending"])),
        ),
    ],
)
def test_a_topic_that_an_action_speaks_of_is_left_to_it(text, action):
    assert list_asked_for(text, SERVICES)
    assert list_asked_for(text, [*SERVICES, action]) is None


def test_what_an_action_cancels_is_left_to_it():
    actions = [*SERVICES, declare("cancel-deploy", "write", "Stop a deploy that is under way.")]
    assert cancelled_subject("cancel the api restart", actions) == {"api", "restart"}
    assert cancelled_subject("cancel the api deploy", actions) == set()
