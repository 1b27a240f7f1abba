// redis-om keeps its entities as JSON or hashes, and finds them with FT.SEARCH.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Client, EntityId, Repository, Schema } from 'redis-om';

const fields = {
  title: { type: 'text', sortable: true },
  artist: { type: 'string' },
  year: { type: 'number', sortable: true },
  genres: { type: 'string[]' },
  live: { type: 'boolean' },
  released: { type: 'date' },
  studio: { type: 'point' },
};
const album = (title, artist, year, genres, longitude) => ({
  title, artist, year, genres, live: title.includes('Live'), released: new Date(Date.UTC(year, 0)), studio: { longitude, latitude: 50 },
});
const albums = [
  album('Running Rivers', 'The Weirs', 1994, ['folk', 'rock'], 0),
  album('Live by the River', 'The Weirs', 1999, ['rock'], 0.01),
  album('Paper Moons', 'Tin & Twine', 2011, ['folk'], 20),
];

for (const dataStructure of ['JSON', 'HASH']) {
  test(`saves, searches and removes ${dataStructure} entities`, async (t) => {
    const client = await new Client().open(`redis://127.0.0.1:${process.env.PORT}`);
    t.after(() => client.close());
    const schema = new Schema(`album${dataStructure}`, fields, { dataStructure });
    const repository = new Repository(schema, client);
    // createIndex first drops the index, and does not know Redis 8.8's words for a missing one. So there must be one.
    await assert.rejects(repository.createIndex(), /SEARCH_INDEX_NOT_FOUND/);
    await client.redis.ft.create(schema.indexName, { old: 'TAG' });
    await repository.createIndex();
    const saved = [];
    for (const entity of albums) saved.push(await repository.save(entity));
    const search = () => repository.search();
    const years = async (query) => (await query.sortAscending('year').return.all()).map((found) => found.year);

    assert.deepEqual(await repository.fetch(saved[2][EntityId]), saved[2]);
    assert.deepEqual(await years(search().where('title').matches('rivers')), [1994, 1999]);
    assert.deepEqual(await years(search().where('title').matchesExactly('paper moons')), [2011]);
    assert.deepEqual(await years(search().where('artist').equals('Tin & Twine')), [2011]);
    assert.deepEqual(await years(search().where('genres').contains('folk').and('year').between(1990, 2000)), [1994]);
    assert.deepEqual(await years(search().where('live').true().or('released').after(new Date('2005-01-01'))), [1999, 2011]);
    assert.deepEqual(await years(search().where('studio').inRadius((circle) => circle.origin(0, 50).radius(5).kilometers)), [1994, 1999]);
    assert.equal((await search().return.max('year')).title, 'Paper Moons');

    await repository.save({ ...saved[0], year: 2020 });
    assert.deepEqual(await years(search().where('artist').equals('The Weirs')), [1999, 2020]);
    await repository.remove(saved[1][EntityId]);
    assert.equal(await search().return.count(), 2);
    await repository.dropIndex();
  });
}
