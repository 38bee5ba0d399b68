"""Which items go into which of an epoch's batches."""

import random


def plan_epoch(
    count: int, batch_size: int, shard: tuple[int, int], drop_last: bool, shuffler: random.Random | None
) -> list[list[int]]:
    """The indices of a shard's batches. The shards share out the items, and each gets as many batches if it can."""
    order = list(range(count))
    if shuffler:
        shuffler.shuffle(order)
    rank, shards = shard
    own = order[rank::shards]
    batches = [own[start : start + batch_size] for start in range(0, len(own), batch_size)]
    wanted = count_batches(count, batch_size, shard, drop_last)
    if len(batches) < wanted:
        batches.append([batches[-1].pop()])
    return batches[:wanted]


def count_batches(count: int, batch_size: int, shard: tuple[int, int], drop_last: bool) -> int:
    rank, shards = shard
    if drop_last:
        return count // shards // batch_size
    return min(len(range(0, len(range(0, count, shards)), batch_size)), len(range(rank, count, shards)))
