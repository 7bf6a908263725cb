FROM python:3.13-slim AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY app app
COPY core core
RUN python -m venv /opt/edgecut
RUN /opt/edgecut/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.13-slim
RUN useradd --uid 10001 --create-home edgecut && install -d -o edgecut -m 700 /data
COPY --from=build /opt/edgecut /opt/edgecut
ENV PATH=/opt/edgecut/bin:$PATH EDGECUT_DATA_DIR=/data
USER edgecut
WORKDIR /home/edgecut
# The cache is in the user's home, so on another kind of processor it can compile again.
RUN edgecut compile
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=180s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["edgecut"]
CMD ["serve", "--host", "0.0.0.0"]
