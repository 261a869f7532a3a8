"""FastAPI's ceiling: routes that parse the same bodies as situ's, and return constants."""

from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


class Question(BaseModel):
    user: str
    context: dict[str, str] = {}
    n: int = 10


class Rating(BaseModel):
    user: str
    item: str
    rating: float
    context: dict[str, str] = {}


class Entry(BaseModel):
    item: str
    score: float


class Answer(BaseModel):
    items: list[Entry]


class Receipt(BaseModel):
    stored: int


ANSWER = Answer(items=[Entry(item=str(k), score=1 / (k + 3)) for k in range(10)])
RECEIPT = Receipt(stored=1)


@app.post("/v1/recommendations")
async def recommend(question: Question) -> Answer:
    return ANSWER


@app.post("/v1/ratings", status_code=201)
async def rate(rating: Rating) -> Receipt:
    return RECEIPT
