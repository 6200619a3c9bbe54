#include "model/document/words.h"

#include "model/data/text/tokeniser.h"
#include "model/document/convert.h"
#include "model/inspect/classifier.h"

namespace moduscope {
namespace {

Words::ResultPtr wordsOf(const std::pair<Snapshot, std::string>& asked, const Progress& progress)
{
    const auto& [network, tokenizer] = asked;
    WordList words{languageKindOf(*network), Tokenizer(*network, tokenizer).vocabulary(progress)};
    if (words.kind != LanguageKind::None)
        words.titles = toQt(words.vocabulary->titles(likelyClassCount(*network)));
    return std::make_shared<WordList>(std::move(words));
}

} // namespace

QString WordList::titleOf(int64_t id) const
{
    return toQt(vocabulary->titleOf(id));
}

QStringList WordList::titlesOf(const std::vector<int64_t>& ids) const
{
    QStringList list;
    for (const int64_t id : ids)
        list.append(titleOf(id));
    return list;
}

Words::Words(Document& document, DataSource& data, Jobs& jobs)
    : Analysis(jobs, wordsOf, Jobs::Lane::Long)
{
    // It is sent for another model, and for other data settings too.
    connect(&data, &DataSource::sampleChanged, this, [this, &document, &data] {
        const std::pair wanted(document.original(), data.options().tokenizer);
        if (wanted == asked())
            return;
        adopt(wanted, nullptr);
        if (data.takesPrompts())
            run(wanted);
    });
}

} // namespace moduscope
