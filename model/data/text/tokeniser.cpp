#include "model/data/text/tokeniser.h"

#include "model/base/atomic_file.h"
#include "model/base/checksum.h"
#include "model/base/environments.h"
#include "model/base/files.h"
#include "model/base/hub_cache.h"
#include "model/base/json.h"
#include "model/formats/annotations.h"
#include "model/import/python.h"

#include <set>

namespace moduscope {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// Of what resources/importer/moduscope/tokenising.py reads and writes.
constexpr int formatVersion = 3;

/// A line of JSON, and then three 32-bit numbers a token.
Tokens readTokens(const fs::path& path, size_t samples)
{
    std::ifstream file = openForReading(path);
    std::string line;
    std::getline(file, line);
    const Json head = parseJson<Json>(line);
    Tokens tokens{.padId = head.at("pad"),
                  .padsLeft = head.at("pads_left"),
                  .hasPadToken = head.at("has_pad"),
                  .limit = head.at("limit"),
                  .truncatedSamples = head.at("truncated_samples"),
                  .truncatedWords = head.at("truncated_words")};
    for (const uint32_t length : head.at("lengths"))
        tokens.starts.push_back(tokens.starts.back() + length);
    const size_t bytes = tokens.starts.back() * sizeof(Tokens::Token);
    if (tokens.starts.size() != samples + 1 || fs::file_size(path) != line.size() + 1 + bytes)
        fail("the tokens do not fit the text");
    tokens.all.resize(tokens.starts.back());
    if (!file.read(reinterpret_cast<char*>(tokens.all.data()), std::streamsize(bytes)))
        fail("the tokens could not be read");
    return tokens;
}

/// A piece that is not UTF-8 is a list of its bytes.
Vocabulary readVocabulary(const fs::path& path)
{
    const Json json = parseJson<Json>(readText(path));
    const auto idAt = [&](const char* key) {
        return json.at(key).is_null() ? std::nullopt : std::optional(json.at(key).get<int64_t>());
    };
    Vocabulary vocabulary{{},
                          json.at("is_wordpiece"),
                          idAt("mask"),
                          idAt("end"),
                          json.at("longest"),
                          json.at("has_chat_template"),
                          json.at("special")};
    for (const Json& piece : json.at("pieces")) {
        const auto bytes =
            piece.is_array() ? piece.get<std::vector<uint8_t>>() : std::vector<uint8_t>();
        vocabulary.pieces.push_back(piece.is_array() ? std::string(bytes.begin(), bytes.end())
                                                     : piece.get<std::string>());
    }
    return vocabulary;
}

Json tokensRequest(const std::vector<Strings>& samples, Tokenizer::Form form,
                   std::optional<int64_t> limit)
{
    constexpr std::array forms = {"text", "words", "bare", "target", "chat"};
    return {{"kind", "tokens"},
            {"form", forms.at(size_t(form))},
            {"limit", limit ? Json(*limit) : Json()},
            {"samples", samples}};
}

} // namespace

std::vector<int64_t> Tokens::idsOf(int64_t sample) const
{
    std::vector<int64_t> ids;
    std::ranges::transform(of(sample), std::back_inserter(ids), &Token::id);
    return ids;
}

struct Tokenizer::Job {
    Json request;
    /// It is about a few tokens, and its result is not worth keeping.
    bool isBrief = false;
};

Tokenizer::Tokenizer(const Network& network, const std::string& wanted)
    : m_mayDownload(!wanted.empty())
{
    Annotations notes = annotationsOf(network);
    if (!wanted.empty() && wanted != notes.tokenizer)
        notes = {.tokenizer = wanted};
    if (notes.tokenizer.empty()) {
        fail("the model's file names no tokenizer, which text needs. Give a Hugging Face name or a "
             "folder with --tokenizer");
    }
    m_name = notes.tokenizer;
    m_options = notes.tokenizerOptions;
    if (std::error_code ignored; fs::exists(m_name, ignored)) {
        const fs::path given = fs::absolute(m_name);
        m_name = fs::canonical(fs::is_directory(given) ? given : given.parent_path());
    }
}

Strings Tokenizer::files() const
{
    // Weights are too large to be among them.
    static const std::set<fs::path> extensions = {".json",  ".txt",      ".model", ".spm",
                                                  ".codes", ".tiktoken", ".jinja"};
    const auto option = [&](const char* key) {
        return m_options.contains(key) ? m_options.at(key) : "";
    };
    std::error_code ignored;
    const fs::path folder = fs::is_directory(m_name, ignored)
        ? fs::path(m_name)
        : hubSnapshotOf(m_name, option("revision"));
    if (folder.empty())
        return {};
    Strings found;
    for (const fs::directory_entry& entry :
         fs::directory_iterator(folder / option("subfolder"), ignored)) {
        if (extensions.contains(entry.path().extension()) && entry.is_regular_file(ignored)
            && entry.file_size(ignored) > 0)
            found.push_back(entry.path());
    }
    std::ranges::sort(found);
    return found;
}

void Tokenizer::run(const Job& job, const Progress& progress,
                    const std::function<void(const fs::path&)>& read) const
{
    // A tokenizer can change under its name.
    const auto checksum = [&] {
        Checksum sum;
        for (const std::string& file : files())
            sum.add(fs::path(file).filename().string()).addFile(file);
        return sum.text();
    };
    Json request = job.request;
    request["version"] = formatVersion;
    request["tokenizer"] = {{"name", m_name}, {"options", m_options}};
    const fs::path folder = job.isBrief ? fs::path() : userFolder("XDG_CACHE_HOME", ".cache");
    const auto cached = [&, asked = folder.empty() ? "" : sha256OfBytes(jsonText(request))] {
        return folder / "tokens" / sha256OfBytes(checksum() + asked);
    };
    try {
        if (!folder.empty()) {
            read(cached());
            return;
        }
    } catch (const std::exception&) {
        progress.throwIfCancelled(); // it is absent or damaged, and is made again
    }

    const TemporaryFolder scratch;
    const std::string answer = scratch.file("answer");
    request.update({{"may_download", m_mayDownload}, {"checksum", checksum()}, {"file", answer}});
    runInPython({.words = {"--tokenizer", scratch.write("request.json", jsonText(request))},
                 .isResident = true,
                 .isBrief = job.isBrief},
                progress);
    if (!fs::exists(answer)) {
        throw Error(concat("the model's file names the tokenizer ", inQuotes(m_name),
                           ", which is not on this machine. To download it, or to use another, "
                           "give --tokenizer"),
                    {}, {{Answer::Setting::Tokenizer, m_name, "Download the tokenizer " + m_name}});
    }
    read(answer);
    if (!folder.empty())
        copyIntoCache(answer, cached());
}

Tokens Tokenizer::tokenise(const std::vector<Strings>& samples, Form form,
                           std::optional<int64_t> limit, const Progress& progress) const
{
    Tokens tokens;
    run({tokensRequest(samples, form, limit)}, progress,
        [&](const fs::path& file) { tokens = readTokens(file, samples.size()); });
    return tokens;
}

Tokens Tokenizer::tokenisePrompt(const std::string& text, Form form, const Progress& progress) const
{
    Tokens tokens;
    run({tokensRequest({Strings{text}}, form, std::nullopt), /*isBrief=*/true}, progress,
        [&](const fs::path& file) { tokens = readTokens(file, 1); });
    return tokens;
}

Strings Tokenizer::decode(const std::vector<std::vector<int64_t>>& ids,
                          const Progress& progress) const
{
    Strings texts;
    run({{{"kind", "texts"}, {"ids", ids}}, /*isBrief=*/true}, progress,
        [&](const fs::path& file) { parseJson<Json>(readText(file)).get_to(texts); });
    return texts;
}

std::shared_ptr<const Vocabulary> Tokenizer::vocabulary(const Progress& progress) const
{
    std::shared_ptr<const Vocabulary> found;
    run({Json::object({{"kind", "vocabulary"}})}, progress, [&](const fs::path& file) {
        found = std::make_shared<const Vocabulary>(readVocabulary(file));
    });
    return found;
}

} // namespace moduscope
