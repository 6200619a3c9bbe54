#include "model/data/text/tokeniser.h"

#include "model/base/atomic_file.h"
#include "model/base/checksum.h"
#include "model/base/environments.h"
#include "model/base/files.h"
#include "model/base/hub_cache.h"
#include "model/base/json.h"
#include "model/formats/annotations.h"
#include "model/import/python.h"

#include <cstdlib>
#include <set>

namespace moduscope {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// Of what resources/importer/moduscope/tokenising.py reads and writes.
constexpr int formatVersion = 1;

/// A tokenizer, which can change under its name.
struct TokenizerSource {
    /// A Hugging Face name or a folder.
    std::string name;
    std::map<std::string, std::string> options;

    /// Weights are too large to be among them.
    std::set<std::string> files() const
    {
        static const std::set<fs::path> extensions = {".json", ".txt",   ".model",
                                                      ".spm",  ".codes", ".tiktoken"};
        const auto option = [&](const char* key) {
            return options.contains(key) ? options.at(key) : "";
        };
        std::error_code ignored;
        const fs::path folder = fs::is_directory(name, ignored)
            ? fs::path(name)
            : hubSnapshotOf(name, option("revision"));
        std::set<std::string> found;
        if (folder.empty())
            return found;
        for (const fs::directory_entry& entry :
             fs::directory_iterator(folder / option("subfolder"), ignored)) {
            if (extensions.contains(entry.path().extension()) && entry.is_regular_file(ignored)
                && entry.file_size(ignored) > 0)
                found.insert(entry.path());
        }
        return found;
    }
};

TokenizerSource tokenizerOf(const DataRequest& request)
{
    Strings unheard;
    Annotations notes = readAnnotations(request.network.program().extraFiles(), unheard);
    if (const std::string& wanted = request.options.tokenizer;
        !wanted.empty() && wanted != notes.tokenizer)
        notes = {.tokenizer = wanted};
    if (notes.tokenizer.empty()) {
        fail("it is text, but the model's file names no tokenizer. Give a Hugging Face name or a "
             "folder with --tokenizer");
    }
    if (std::error_code ignored; fs::exists(notes.tokenizer, ignored)) {
        const fs::path given = fs::absolute(notes.tokenizer);
        notes.tokenizer = fs::canonical(fs::is_directory(given) ? given : given.parent_path());
    }
    return {notes.tokenizer, notes.tokenizerOptions};
}

/// A line of JSON, and then three 32-bit numbers a token.
Tokens readTokens(const fs::path& path, const Corpus& corpus)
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
    head.at("texts").get_to(tokens.texts);
    for (const uint32_t length : head.at("lengths"))
        tokens.starts.push_back(tokens.starts.back() + length);
    const size_t bytes = tokens.starts.back() * sizeof(Tokens::Token);
    if (tokens.starts.size() != corpus.samples.size() + 1
        || fs::file_size(path) != line.size() + 1 + bytes)
        fail("the tokens do not fit the text");
    tokens.all.resize(tokens.starts.back());
    if (!file.read(reinterpret_cast<char*>(tokens.all.data()), std::streamsize(bytes)))
        fail("the tokens could not be read");
    return tokens;
}

std::optional<Tokens> recall(const fs::path& cached, const Corpus& corpus)
{
    try {
        return readTokens(cached, corpus);
    } catch (const std::exception&) {
        return std::nullopt; // absent or damaged, so it is made again
    }
}

} // namespace

Tokens tokenise(const Corpus& corpus, int64_t limit, const DataRequest& request)
{
    const TokenizerSource source = tokenizerOf(request);
    Json job = {{"version", formatVersion},
                {"tokenizer", {{"name", source.name}, {"options", source.options}}},
                {"words", corpus.hasWords()},
                {"limit", limit}};
    for (const Corpus::Sample& sample : corpus.samples)
        job["samples"].push_back(sample.parts);
    const std::string text = jsonText(job);
    const fs::path folder = userFolder("XDG_CACHE_HOME", ".cache");
    const auto cached = [&] {
        Checksum sum;
        for (const std::string& file : source.files())
            sum.add(fs::path(file).filename().string()).addFile(file);
        return folder / "tokens" / sum.add(text).text();
    };

    std::optional<Tokens> tokens = folder.empty() ? std::nullopt : recall(cached(), corpus);
    if (!tokens) {
        const TemporaryFolder scratch;
        // Only the user can ask for a download: a name in a model's file must not reach any server.
        runInPython({{"--tokenise", scratch.write("text.json", text), scratch.file("tokens"),
                      request.options.tokenizer.empty() ? "offline" : "online"}},
                    request.progress);
        if (!fs::exists(scratch.file("tokens"))) {
            throw Error(concat("the model's file names the tokenizer ", inQuotes(source.name),
                               ", which is not on this machine. To download it, or to use another, "
                               "give --tokenizer"),
                        {},
                        {{Answer::Setting::Tokenizer, source.name,
                          "Download the tokenizer " + source.name}});
        }
        tokens = readTokens(scratch.file("tokens"), corpus);
        if (!folder.empty())
            copyIntoCache(scratch.file("tokens"), cached());
    }
    tokens->tokenizer = source.name;
    std::ranges::copy(source.files(), std::back_inserter(tokens->files));
    return std::move(*tokens);
}

} // namespace moduscope
