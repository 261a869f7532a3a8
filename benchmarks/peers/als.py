"""FastAPI in front of implicit's ALS with 64 factors, fitted on the file that LOG names.

It takes writes as the constant routes do, and stores none.
"""

import os

import numpy as np
import pandas as pd
from fastapi import APIRouter, Request
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse

from benchmarks.peers.constant import Answer, Entry, Question, app_of, writes
from situ.api.body_route import BodyRoute

rows = pd.read_parquet(os.environ["LOG"], columns=["user", "item"]).astype("category")
users = {name: number for number, name in enumerate(rows["user"].cat.categories)}
items = rows["item"].cat.categories.tolist()
seen = sparse.csr_matrix(
    (np.ones(len(rows), np.float32), (rows["user"].cat.codes, rows["item"].cat.codes))
)
# The time of an answer does not depend on how far the fit has converged.
model = AlternatingLeastSquares(factors=64, iterations=1, num_threads=1)
model.fit(seen, show_progress=False)
router = APIRouter(route_class=BodyRoute)


@router.post("/v1/recommendations", response_model_exclude_none=True)
async def recommend(body: Question, request: Request) -> Answer:
    user = users[body.user]
    best, scores = model.recommend(
        user, seen[user], body.n, filter_already_liked_items=body.exclude == "rated"
    )
    return Answer(
        items=[
            Entry(item=items[k], score=s)
            for k, s in zip(best.tolist(), scores.tolist(), strict=True)
        ]
    )


app = app_of(router, writes)
