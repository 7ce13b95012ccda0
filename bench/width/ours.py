"""Each job through rbfkit's Python package."""

import numpy as np

import rbfkit
from width.contestant import Array, Options, Work, columns, predicting


def fit(source: str, other: str, options: Options) -> Work:
    (points, values), (queries, _) = columns(source), columns(other)
    return predicting(queries, lambda: rbfkit.fit(points, values, **options)(queries))


def fitted(source: str, other: str, options: Options) -> tuple[rbfkit.Model, Array]:
    return rbfkit.fit(*columns(source), **options), columns(other)[0]


def evaluate(source: str, other: str, options: Options) -> Work:
    model, queries = fitted(source, other, options)
    return Work(lambda: model(queries), scored=np.asarray)


def gradient(source: str, other: str, options: Options) -> Work:
    model, queries = fitted(source, other, options)
    return Work(lambda: model.gradient(queries))


def uncertainty(source: str, other: str, options: Options) -> Work:
    model, queries = fitted(source, other, options)
    return Work(lambda: model.uncertainty(queries))


def validate(source: str, other: str, options: Options) -> Work:
    points, values = columns(source)
    return Work(lambda: rbfkit.validate(points, values, **options))


def train(source: str, other: str, options: Options) -> Work:
    (rows, targets), (queries, _) = columns(source), columns(other)
    return predicting(queries, lambda: rbfkit.train(rows, targets, **options)(queries))


def kmeans(source: str, other: str, options: Options) -> Work:
    rows, _ = columns(source)
    return Work(
        lambda: rbfkit.kmeans(rows, options["centers"]), scored=lambda found: found[0][found[1]]
    )


def grid(source: str, other: str, options: Options) -> Work:
    points, values = columns(source)
    return Work(lambda: rbfkit.grid(points, values, **options), scored=np.asarray)


def fill(source: str, other: str, options: Options) -> Work:
    heights = rbfkit.load_grid(source)
    return Work(lambda: rbfkit.fill(heights), scored=np.asarray)


def edit(source: str, other: str, options: Options) -> Work:
    heights, (points, values) = rbfkit.load_grid(source), columns(other)
    return Work(lambda: rbfkit.edit(heights, points, values))


def mesh(source: str, other: str, options: Options) -> Work:
    cloud = np.load("cloud.npy")
    return Work(lambda: rbfkit.mesh(cloud[0], cloud[1]))


def read_grid(source: str, other: str, options: Options) -> Work:
    return Work(lambda: rbfkit.load_grid(source))


def write_grid(source: str, other: str, options: Options) -> Work:
    heights = rbfkit.load_grid(source)
    return Work(lambda: heights.save(other))


def write_mesh(source: str, other: str, options: Options) -> Work:
    surface = rbfkit.mesh(source, **options)
    return Work(lambda: surface.save(other))
