// The part of Document that changes the history.

#include "model/document/convert.h"
#include "model/document/document.h"

namespace moduscope {

namespace {

class Swap : public QUndoCommand {
public:
    Swap(const QString& text, Document::Callback swap)
        : QUndoCommand(text)
        , m_swap(std::move(swap))
    {
    }

    void undo() override { m_swap(); }
    void redo() override { m_swap(); }

private:
    Document::Callback m_swap;
};

} // namespace

/// Holds the history on the other side of an edit that has succeeded; undo and redo swap the two.
class Document::Command : public QUndoCommand {
public:
    enum Kind { Edit = -1, Jump = 1 };

    Command(Document& document, const QString& text, History after, Kind kind = Edit)
        : QUndoCommand(text)
        , m_document(document)
        , m_other(std::move(after))
        , m_kind(kind)
    {
    }

    /// Of one that is undone.
    const History& after() const { return m_other; }
    void undo() override { redo(); }
    void redo() override
    {
        History next = std::exchange(m_other, std::move(m_document.m_history));
        m_document.setHistory(std::move(next));
    }

    /// Looking at one step after another is a single undo, or none if it ends where it began.
    int id() const override { return m_kind; }
    bool mergeWith(const QUndoCommand* next) override
    {
        setText(next->text());
        setObsolete(m_other == m_document.m_history);
        return true;
    }

private:
    Document& m_document;
    History m_other;
    Kind m_kind;
};

History Document::history() const
{
    History listed = m_history;
    for (int index = m_undoStack.index(); index < m_undoStack.count(); ++index) {
        const auto* edit = dynamic_cast<const Command*>(m_undoStack.command(index));
        const auto& next = edit != nullptr ? edit->after().steps : listed.steps;
        if (std::ranges::mismatch(listed.steps, next).in1 != listed.steps.end())
            break;
        listed.steps = next;
    }
    return listed;
}

void Document::setHistory(History history)
{
    m_history = std::move(history);
    m_network = m_history.network();
    if (!m_isPushing)
        emit edited();
}

void Document::push(const std::vector<Revision::Stage>& stages)
{
    // Every panel follows an edit, which for each step of a long recipe would block the window.
    for (const Revision::Stage& stage : stages) {
        m_isPushing = &stage != &stages.back();
        const QSignalBlocker quiet(m_isPushing ? &m_undoStack : nullptr);
        m_undoStack.push(new Command(*this, toQt(stage.title), stage.history));
    }
}

void Document::apply(const Recipe& steps)
{
    enqueueEdit(tr("Editing"), [steps](const History& history, const Progress& progress) {
        return addSteps(history, steps, {}, progress);
    });
}

void Document::applyRecipeFile(const QString& path)
{
    enqueueEdit(
        tr("Applying the recipe"), [path](const History& history, const Progress& progress) {
            return addSteps(history, loadRecipe(toPath(path)), path.toStdString(), progress);
        });
}

void Document::applyTried(const AppliedStepPtr& tried)
{
    enqueueEdit(tr("Editing"), [tried](const History& history, const Progress& progress) {
        return addTriedStep(history, tried, progress);
    });
}

void Document::applyPreset(Preset preset, const QString& path)
{
    enqueueEdit(tr("Freezing"), [preset, path](const History& history, const Progress& progress) {
        return addPreset(history, preset, path.toStdString(), progress);
    });
}

void Document::setStepEnabled(uint64_t id, bool enabled)
{
    enqueueEdit(tr("Replaying"), [id, enabled](const History& history, const Progress& progress) {
        return switchStep(history, id, enabled, progress);
    });
}

void Document::removeStep(uint64_t id)
{
    enqueueEdit(tr("Replaying"), [id](const History& history, const Progress& progress) {
        return dropStep(history, id, progress);
    });
}

void Document::goToStep(uint64_t id)
{
    afterEdits([this, id] {
        History target = history();
        const auto step = std::ranges::find(target.steps, id, &AppliedStep::id);
        if (id != 0 && step == target.steps.end())
            return;
        target.applied = id == 0 ? 0 : step - target.steps.begin() + 1;
        if (target.applied != m_history.applied)
            m_undoStack.push(
                new Command(*this, tr("go to step %1").arg(target.applied), target, Command::Jump));
    });
}

void Document::enqueueEdit(const QString& title, const Reviser& revise)
{
    if (!m_network)
        return;
    ++m_queuedEdits;
    enqueue([this, title, revise] { startEdit(title, revise); });
}

void Document::startEdit(const QString& title, const Reviser& revise)
{
    const auto work = [base = m_history, revise](const Progress& progress) {
        return revise(base, progress);
    };
    const auto finished = [this, base = m_history, title,
                           revise](const Outcome<Revision>& outcome) {
        if (base != m_history) { // the undo stack was moved directly meanwhile
            startEdit(title, revise);
            return;
        }
        --m_queuedEdits;
        if (const auto& revision = outcome.value) {
            push(revision->stages);
            constexpr size_t mostSummaries = 20;
            emit m_reporter.done(revision->summaries.size() > mostSummaries
                                     ? tr("Applied %L1 steps.").arg(revision->summaries.size())
                                     : toQt(join(revision->summaries, " ")),
                                 toQt(revision->warnings));
        } else {
            m_reporter.reportUnfinished(tr("The edit"), outcome);
        }
        finishRequest();
    };
    m_jobs.start(Jobs::Lane::Quick, title, work, finished);
    emit editQueued();
}

void Document::record(const QString& title, const Callback& swap)
{
    m_undoStack.push(new Swap(title, swap));
}

void Document::undo()
{
    afterEdits([this] { m_undoStack.undo(); });
}

void Document::redo()
{
    afterEdits([this] { m_undoStack.redo(); });
}

} // namespace moduscope
