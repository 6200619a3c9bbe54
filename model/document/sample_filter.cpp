#include "model/document/sample_filter.h"

#include "model/data/table/columns.h"
#include "model/document/convert.h"

#include <QProcess>
#include <QRegularExpression>

#include <set>

namespace moduscope {
namespace {

/// A name, a sign and a value: "confidence", ">", "0.9".
class Term {
public:
    Term(QString sign, QString value)
        : m_sign(std::move(sign))
        , m_value(std::move(value))
        , m_number(numberIn(QString(m_value).remove('%').toStdString()))
    {
        if (m_number && m_value.endsWith('%'))
            *m_number /= 100;
        if (isOrdering())
            requireNumber();
    }

    bool isOrdering() const { return m_sign.startsWith('<') || m_sign.startsWith('>'); }
    bool isNegated() const { return m_sign == "!="; }
    void requireNumber() const
    {
        if (!m_number)
            fail(inQuotes(m_value.toStdString()), " is not a number");
    }

    bool holdsFor(double number) const
    {
        return (number < *m_number && (m_sign.startsWith('<') || isNegated()))
            || (number > *m_number && (m_sign.startsWith('>') || isNegated()))
            || (number == *m_number && !isNegated() && m_sign != "<" && m_sign != ">");
    }

    bool holdsFor(std::string_view text) const
    {
        if (const std::optional<double> number = m_number ? numberIn(text) : std::nullopt)
            return holdsFor(*number);
        return !isOrdering() && names(text) != isNegated();
    }

    /// After a colon a part of the text will do.
    bool names(std::string_view text) const
    {
        return m_sign == ":" ? toQt(text).contains(m_value, Qt::CaseInsensitive)
                             : toQt(text).compare(m_value, Qt::CaseInsensitive) == 0;
    }

    std::set<int64_t> classesIn(const ConfusionMatrix& matrix) const
    {
        std::set<int64_t> ids;
        for (size_t index = 0; index < matrix.size(); ++index) {
            const std::string name = matrix.nameAt(index);
            if (names(name) || names(name.substr(0, name.find(", ")))
                || m_number == double(matrix.labels[index]))
                ids.insert(matrix.labels[index]);
        }
        return ids;
    }

private:
    QString m_sign;
    QString m_value;
    std::optional<double> m_number;
};

PredictionTest classTest(const QString& name, const Term& term, const EvaluationResult& run,
                         const ConfusionMatrix& matrix)
{
    const std::set<int64_t> ids = term.classesIn(matrix);
    if (ids.empty() || term.isOrdering())
        fail("the run has no such class");
    const Dataset* tagged =
        name == "tag" && run.dataset && run.dataset->hasTags() ? run.dataset.get() : nullptr;
    return [=, ofTruth = name != "predicted",
            ofPredicted = name == "predicted" || name == "class"](const Prediction& one) {
        const auto isOfSample = [&](int64_t id) {
            return tagged != nullptr && id < std::ssize(tagged->tagsOf(one.sample))
                && tagged->tagsOf(one.sample)[id] == 1;
        };
        return ((ofTruth && ids.contains(one.truth)) || (ofPredicted && ids.contains(one.predicted))
                || std::ranges::any_of(ids, isOfSample))
            != term.isNegated();
    };
}

PredictionTest testOf(const QString& word, const EvaluationResult& run,
                      const ConfusionMatrix& matrix)
{
    static const QRegularExpression form("^([^<>=:!]+)(<=|>=|!=|[=:<>])(.*)$");
    static const std::map<QString, float Prediction::*> figures = {
        {"confidence", &Prediction::confidence},
        {"loss", &Prediction::loss},
        {"margin", &Prediction::margin}};
    const QRegularExpressionMatch parts = form.match(word);
    const Dataset* data = run.dataset.get();
    if (!parts.hasMatch()) {
        const Term term(":", word);
        const Columns* texts =
            data != nullptr && data->kind() == Dataset::Kind::Text ? data->table() : nullptr;
        return [term, data, texts, ids = term.classesIn(matrix)](const Prediction& one) {
            for (size_t column = 0; texts != nullptr && column < texts->count; ++column) {
                if (term.names(texts->cell(one.sample, column)))
                    return true;
            }
            return ids.contains(one.truth) || ids.contains(one.predicted)
                || (data != nullptr && term.names(data->sourceOf(one.sample)));
        };
    }
    if (parts.captured(3).isEmpty()) // it is still being typed
        return [](const Prediction&) { return true; };
    const QString name = parts.captured(1).toLower();
    const Term term(parts.captured(2), parts.captured(3));
    const Columns* table = data != nullptr ? data->table() : nullptr;
    const std::optional<size_t> column =
        table != nullptr ? table->find({name.toStdString()}) : std::nullopt;
    if (column && std::ranges::count(data->spareColumns(), *column) > 0)
        return
            [=](const Prediction& one) { return term.holdsFor(table->cell(one.sample, *column)); };
    if (QStringList{"class", "true", "predicted", "tag"}.contains(name))
        return classTest(name, term, run, matrix);
    if (column)
        return
            [=](const Prediction& one) { return term.holdsFor(table->cell(one.sample, *column)); };
    if (!figures.contains(name))
        fail("there is nothing of that name. There are ",
             abridged(fromQt(filterNamesFor(run)), 20));
    term.requireNumber();
    return [term, figure = figures.at(name)](const Prediction& one) {
        return term.holdsFor(one.*figure);
    };
}

} // namespace

PredictionTest parseSampleFilter(const QString& text, const EvaluationResult& run,
                                 const ConfusionMatrix& matrix)
{
    static const QRegularExpression spacedSign(
        " *(<=|>=|!=|[=<>]) *(?=([^\"]*\"[^\"]*\")*[^\"]*$)");
    std::vector<PredictionTest> tests;
    for (const QString& word : QProcess::splitCommand(QString(text).replace(spacedSign, "\\1")))
        tests.push_back(inContext(word.toStdString(), [&] { return testOf(word, run, matrix); }));
    return [tests](const Prediction& one) {
        return std::ranges::all_of(tests, [&](const PredictionTest& test) { return test(one); });
    };
}

QStringList filterNamesFor(const EvaluationResult& run)
{
    QStringList names = {"class", "true", "predicted", "confidence", "loss", "margin"};
    if (run.dataset && run.dataset->hasTags())
        names.append("tag");
    if (run.dataset && run.dataset->table() != nullptr)
        names += toQt(run.dataset->table()->names);
    return names;
}

} // namespace moduscope
