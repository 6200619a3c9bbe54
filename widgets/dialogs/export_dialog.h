#pragma once

#include "model/core/network.h"

#include <QDialog>

class QButtonGroup;
class QCheckBox;
class QLabel;
class QLineEdit;

namespace moduscope {

class Banner;
class Document;

/// Asks for the files of an export, and says what each format keeps and loses of this model.
class ExportDialog : public QDialog {
    Q_OBJECT

public:
    /// Deletes itself when closed. `stem` is the path to offer, without an extension.
    ExportDialog(const Document& document, const QString& stem, QWidget* parent);

    /// Fills in the choices of an earlier export.
    void offer(const QString& path, const QString& plan);

    /// Stays open for a name that cannot be right, and once before replacing a file.
    void accept() override;

signals:
    /// `plan` is empty if none is wanted.
    void chosen(const QString& path, const QString& plan);

private:
    QWidget* createFormats(const Network& network);
    Format format() const;
    QString path() const;
    QString planPath() const;
    void followFormat();
    void followPath();
    void forgetQuestion();

    Snapshot m_network;
    std::vector<Format> m_formats;
    QButtonGroup* m_choice;
    QLineEdit* m_path;
    QCheckBox* m_wantsPlan;
    QLineEdit* m_plan;
    Banner* m_notice;
    QPushButton* m_export = nullptr;
    bool m_mayReplace = false;
};

} // namespace moduscope
