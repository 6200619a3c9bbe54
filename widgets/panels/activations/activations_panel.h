#pragma once

#include "model/document/hook_runner.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QPushButton;
class QSpinBox;

namespace moduscope {

class Banner;
class NextStep;
class PinsView;
class TensorBrowser;
class ClassTitles;
struct Commands;
class Document;
class Jobs;
class ModuleSelection;
class Preview;
class Reporter;
class SampleReview;
class Words;

/// What the focused node, or a pinned one, takes in and gives on the current sample.
class ActivationsPanel : public QWidget {
    Q_OBJECT
public:
    ActivationsPanel(Document& document, ModuleSelection& selection, Preview& preview,
                     HookRunner& pins, HookRunner& inspection, Words& words,
                     const ClassTitles& classTitles, SampleReview& review, Jobs& jobs,
                     Reporter& reporter, const Commands& commands);

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    QLayout* createChoices();
    Hook::Role role() const;
    Target target() const;
    /// Whether the role can be had of the focused node at all.
    bool isOffered() const;
    /// Asks for what the preview's own pass does not keep.
    void request();
    std::vector<Record> records() const;
    void showChosenTarget();
    void showResult();
    void showProblem();
    void showTarget(Hook::Role shown, const Recording& recording);
    void offerAblation();
    void ablateHead();
    QString hint() const;

    Document& m_document;
    ModuleSelection& m_selection;
    Preview& m_preview;
    HookRunner& m_pins;
    Words& m_words;
    const ClassTitles& m_classTitles;
    SampleReview& m_review;
    const Commands& m_commands;
    HookRunner& m_hooks;
    Banner* m_problem;
    QPushButton* m_goToFailure;
    QPushButton* m_ablate;
    QComboBox* m_role;
    QComboBox* m_member;
    QComboBox* m_target;
    QSpinBox* m_class;
    QLabel* m_targetText;
    TensorBrowser* m_browser;
    NextStep* m_hint;
    PinsView* m_pinned;
};

} // namespace moduscope
