package index

// Stats are an index's figures for FT.INFO. Counts leave out removed documents; sizes are bytes that are really held.
type Stats struct {
	Docs    int
	Added   int64 // how many documents there have been, which is Redis's max_doc_id
	Terms   int
	Records int64 // one for each term, tag, number and point of each document
	Tokens  int64 // the sum of the documents' lengths
	Blocks  int   // of postings

	PostingsSize, DocsSize, KeysSize, SortsSize, TermsSize, TagsSize int
}

// Size is the memory that the index takes, without its attachments.
func (s *Stats) Size() int {
	return s.PostingsSize + s.DocsSize + s.KeysSize + s.SortsSize + s.TermsSize + s.TagsSize
}

const termSize, docSize, measuresSize = 64, 24, 12

// RoughSize is about the memory that the index and its attachments take, found without a look at each term. A nil Index has none.
func (x *Index) RoughSize() int {
	if x == nil {
		return 0
	}
	size := int(x.weight+x.deadWeight) + x.keys.Size() + termSize*x.terms.len + (measuresSize+8*len(x.sorts))*x.docs.len
	for _, d := range x.dictionaries {
		size += d.size()
	}
	for _, a := range x.attachments {
		size += a.Size()
	}
	return size
}

// Stats takes time in proportion to the terms and numbers.
func (x *Index) Stats() Stats {
	s := Stats{
		Docs: x.Len(), Added: x.added, Terms: x.Terms().Len(), Records: x.postings, Tokens: x.length,
		DocsSize: docSize*x.docs.room() + measuresSize*cap(x.measures) + cap(x.records) + 8*cap(x.live), KeysSize: x.keys.Size(),
		TermsSize: x.Terms().size(), PostingsSize: termSize * x.terms.room(),
	}
	for i := range x.terms.len {
		s.PostingsSize += x.terms.at(i).size()
		s.Blocks += (int(x.terms.at(i).entries) + skipEvery - 1) / skipEvery
	}
	for _, d := range x.dictionaries[missingFields:] {
		s.TagsSize += d.size()
	}
	for _, f := range x.fields {
		if f.column == nil {
			continue
		}
		s.PostingsSize += f.column.size()
		for _, id := range f.column.docs {
			if x.live.Has(id) {
				s.Records++
			}
		}
	}
	for _, c := range x.sorts {
		s.SortsSize += 8 * (cap(c.numbers) + cap(c.texts))
	}
	return s
}
