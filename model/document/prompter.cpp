#include "model/document/prompter.h"

#include "model/data/text/tokeniser.h"
#include "model/document/convert.h"

#include <list>

namespace moduscope {

/// The unedited model and the last edited one, ready for prompts.
class ReadyModels {
public:
    TextModel& of(const Snapshot& network, const PromptRequest& request)
    {
        const auto isFor = [&](const Entry& entry, const Snapshot& wanted) {
            return entry.run == request.run && entry.network->computesSameAs(*wanted);
        };
        for (Entry& entry : m_entries) {
            if (isFor(entry, network))
                return *entry.model;
        }
        auto model =
            std::make_unique<TextModel>(*network, request.run, true,
                                        m_entries.empty() ? nullptr : m_entries.back().model.get());
        m_entries.remove_if([&](const Entry& entry) {
            return !isFor(entry, request.networks.front()) && !isFor(entry, request.unedited);
        });
        m_entries.push_back({network, request.run, std::move(model)});
        return *m_entries.back().model;
    }

private:
    struct Entry {
        Snapshot network;
        RunOptions run;
        std::unique_ptr<TextModel> model;
    };

    std::list<Entry> m_entries;
};

namespace {

bool goesOn(const PromptResult& result, const PromptResult::Side& side)
{
    constexpr size_t longest = 16;
    return result.prompt.kind != LanguageKind::None && !side.continuation.hasEnded
        && side.continuation.ids.size() < longest;
}

Prompter::ResultPtr answerTo(const PromptRequest& request, const Progress& progress)
{
    if (request.soFar) {
        auto result = std::make_shared<PromptResult>(*request.soFar);
        for (PromptResult::Side& side : result->sides) {
            if (goesOn(*result, side))
                request.models->of(side.network, request)
                    .extend(result->prompt, side.continuation, progress);
        }
        return result;
    }
    constexpr int64_t top = 5;
    auto result = std::make_shared<PromptResult>(PromptResult{
        encodePrompt(*request.networks.front(), request.prompt, request.tokenizer, progress)});
    for (const Snapshot& network : request.networks) {
        TextModel& model = request.models->of(network, request);
        result->sides.push_back(
            {network, model.reply(result->prompt, top, request.lensPositions, progress)});
        result->warnings += toQt(model.warnings());
    }
    result->warnings.removeDuplicates();
    return result;
}

} // namespace

QString PromptResult::titleOf(const Side& side, int64_t id) const
{
    if (prompt.kind != LanguageKind::None)
        return toQt(prompt.vocabulary->titleOf(id));
    const Strings& names = side.network->origin().classNames;
    return id < std::ssize(names) ? toQt(names[id]) : Prompter::tr("class %1").arg(id);
}

QString PromptResult::continuationOf(const Side& side) const
{
    return toQt(join(prompt.vocabulary->read(side.continuation.ids),
                     prompt.kind == LanguageKind::Masked ? "," : ""));
}

Prompter::Prompter(Document& document, DataSource& data, Jobs& jobs)
    : Analysis(jobs, answerTo)
    , m_document(document)
    , m_data(data)
    , m_jobs(jobs)
    , m_models(std::make_shared<ReadyModels>())
{
    connect(&document, &Document::opened, this, [this] {
        m_models = std::make_shared<ReadyModels>();
        m_warming.drop();
        clear();
        follow();
    });
    connect(&document, &Document::edited, this, &Prompter::follow);
    connect(&document, &Document::editQueued, this, &Prompter::makeWay);
    for (const auto signal :
         {&DataSource::promptChanged, &DataSource::sampleChanged, &DataSource::runOptionsChanged})
        connect(&data, signal, this, &Prompter::follow);
}

void Prompter::warmUp()
{
    if (!m_data.takesPrompts() || m_warming.isRunning())
        return;
    m_warming.start(
        m_jobs, Jobs::Lane::Long, {},
        [network = m_document.network(),
         name = m_data.options().tokenizer](const Progress& progress) {
            return Tokenizer(*network, name).tokenisePrompt("a", Tokenizer::Form::Text, progress);
        },
        [](const Outcome<Tokens>&) {});
}

void Prompter::follow()
{
    PromptRequest wanted;
    if (m_data.takesPrompts() && !m_data.prompt().text.empty()) {
        wanted = {{m_document.network()},
                  m_document.original(),
                  m_data.runOptions(),
                  m_data.prompt(),
                  m_data.options().tokenizer,
                  0,
                  m_models};
        if (wanted.unedited->isRunnable()
            && !wanted.unedited->computesSameAs(*m_document.network()))
            wanted.networks.push_back(wanted.unedited);
    }
    const PromptRequest& last = asked();
    if (wanted.networks.empty())
        clear();
    else if (last.models != m_models || last.prompt != wanted.prompt || last.run != wanted.run
             || last.tokenizer != wanted.tokenizer
             || !last.networks.front()->computesSameAs(*wanted.networks.front()))
        run(std::move(wanted));
    else
        return;
    emit restarted();
}

void Prompter::ended(const Outcome<ResultPtr>& /*outcome*/)
{
    if (result() && std::ranges::any_of(result()->sides, [this](const auto& side) {
            return goesOn(*result(), side);
        })) {
        PromptRequest next = asked();
        next.soFar = result();
        run(std::move(next));
    }
}

LogitLens::LogitLens(Document& document, Prompter& prompter, Jobs& jobs)
    : Analysis(jobs, answerTo)
    , m_prompter(prompter)
{
    connect(&prompter, &Prompter::restarted, this, &LogitLens::follow);
    connect(&document, &Document::editQueued, this, &LogitLens::makeWay);
}

void LogitLens::setOn(bool isOn)
{
    if (std::exchange(m_isOn, isOn) != isOn)
        follow();
}

void LogitLens::follow()
{
    constexpr int64_t positions = 24;
    PromptRequest request = m_prompter.asked();
    if (!m_isOn || request.networks.empty()) {
        clear();
        return;
    }
    request.networks.resize(1);
    request.lensPositions = positions;
    request.soFar.reset();
    run(std::move(request));
}

} // namespace moduscope
