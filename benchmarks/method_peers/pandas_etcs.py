"""ETCS and spectral clustering of KONECT's Reality Mining, with pandas and scikit-learn.

Takes the archive and k, and prints the groups as JSON.
"""

import io
import json
import sys
import tarfile

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.manifold import spectral_embedding
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

path, k = sys.argv[1], int(sys.argv[2])
with tarfile.open(path, "r|bz2") as archive:
    member = next(member for member in archive if member.name.endswith("out.mit"))
    rows = pd.read_csv(
        io.BytesIO(archive.extractfile(member).read()),
        sep=r"\s+",
        comment="%",
        names=["user", "peer", "weight", "time"],
        usecols=["user", "peer", "time"],
    )
rows = rows[rows.user != rows.peer].drop_duplicates()
rows = pd.concat([rows, rows.rename(columns={"user": "peer", "peer": "user"})]).drop_duplicates()
user, users = pd.factorize(rows.user)
column = rows.groupby([rows.time // 3600, "peer"]).ngroup()
similarity = cosine_similarity(sparse.csr_array((np.ones(len(rows)), (user, column))))
points = spectral_embedding(similarity, n_components=k, drop_first=False, random_state=0)
labels = KMeans(k, n_init=10, random_state=0).fit_predict(normalize(points))
print(json.dumps([users[labels == label].astype(str).tolist() for label in range(k)]))
