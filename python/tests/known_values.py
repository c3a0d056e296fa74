"""Q* of Gymnasium's games, computed without qbias."""

import functools

import gymnasium
import numpy as np


def frozen_lake_q_star(discount):
    table = gymnasium.make("FrozenLake-v1").unwrapped.P
    q = np.zeros((16, 4))
    for _ in range(500):
        for state, action in np.ndindex(q.shape):
            q[state, action] = sum(
                p * (reward + (0 if ends else discount * q[following].max()))
                for p, following, reward, ends in table[state][action]
            )
    return q


CARDS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10]


def best_sum(hard, has_ace):
    return hard + 10 if has_ace and hard <= 11 else hard


@functools.cache
def dealer_ends(hard, has_ace):
    """The chance of each final sum, with 0 for a bust. The dealer draws below 17."""
    ends = np.zeros(22)
    if best_sum(hard, has_ace) >= 17:
        ends[best_sum(hard, has_ace) if hard <= 21 else 0] = 1
        return ends
    return np.mean([dealer_ends(hard + card, has_ace or card == 1) for card in CARDS], axis=0)


@functools.cache
def blackjack_q_star(total, shown, is_soft):
    """Of sticking and hitting, from the rules, without a bonus for a natural."""
    stick = dealer_ends(shown, shown == 1) @ np.sign(total - np.arange(22))
    hard = total - 10 * is_soft
    hits = []
    for card in CARDS:
        following = best_sum(hard + card, is_soft or card == 1)
        is_bust = following > 21
        hits.append(
            -1 if is_bust else max(blackjack_q_star(following, shown, following > hard + card))
        )
    return stick, np.mean(hits)
